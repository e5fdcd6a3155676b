//! A dump's tab: the list of views, the view, and the inspector.

mod compare;
mod explorer;
mod holders;
mod inspector;
pub mod investigation;
mod judgement;
mod leaks;
mod list;
mod overview;
mod query;
mod treemap;
mod views;

use std::collections::HashMap;
use std::sync::Arc;

use egui::{CentralPanel, Frame, Panel, Ui};
use heapglass::browse::Dump;
use heapglass::browse::investigation::Investigation;
use heapglass::heap::Progress;
use heapglass::java::Subject;
use heapglass::memory::histogram::Grouping;
use heapglass::report::Format;
use heapglass::rows::Query;

use self::explorer::Explorer;
pub use self::explorer::{Peer, ask};
use self::inspector::Inspector;
use self::judgement::Judgement;
use crate::document::Document;
use crate::export::Export;
use crate::history::History;
use crate::intent::Intent;
use crate::intent::action::{Action, Effect};
use crate::intent::view::{NAMES, Place, View};
use crate::jobs::{Jobs, Task};
use crate::kit;
use crate::shell::{Request, Shell};
use crate::theme::colors;

/// What a view keeps while it is in the history: its rows, folds and filter.
#[derive(Debug)]
enum Pane {
    Overview(Box<overview::Overview>),
    Leaks(leaks::Leaks),
    Holders(Box<holders::Holders>),
    List(Box<list::List>),
    Treemap(Box<treemap::Treemap>),
    Compare(Box<compare::Compare>),
    Query(Box<query::Console>),
    Investigation(investigation::Form),
}

#[derive(Debug)]
pub struct DumpTab {
    dump: Arc<Dump>,
    judgement: Judgement,
    history: History<Place>,
    /// The view of the last frame.
    shown: Option<View>,
    panes: HashMap<View, Pane>,
    /// What the view is to scroll to once it can.
    focus: Option<Subject>,
    inspector: Inspector,
    effect: Option<Task<Effect>>,
}

impl DumpTab {
    /// Judges the dump, so this belongs on a worker.
    pub fn new(dump: Arc<Dump>, investigation: Investigation, progress: &dyn Progress) -> anyhow::Result<Self> {
        let judgement = Judgement::new(&dump, investigation, progress)?;
        let verdict = &judgement.verdict;
        let leak = verdict.cards.first().and_then(|card| card.subject);
        let selection = leak.or_else(|| verdict.tables.first()?.rows.iter().find_map(|row| row.subject));
        Ok(Self {
            dump,
            judgement,
            history: History::new(Place { view: View::Overview, selection }),
            shown: None,
            panes: HashMap::new(),
            focus: None,
            inspector: Inspector::default(),
            effect: None,
        })
    }

    pub fn dump(&self) -> Arc<Dump> {
        Arc::clone(&self.dump)
    }

    pub fn carry_out(&mut self, intent: Intent, jobs: &Jobs) {
        match intent {
            Intent::Select(subject) => self.history.here_mut().selection = Some(subject),
            Intent::Inspect(subject) => {
                self.inspector.unpin();
                self.history.go(Place { selection: Some(subject), ..self.history.here().clone() });
            }
            Intent::Open(subject) => self.carry_out(Intent::Do(Action::first_for(subject), subject), jobs),
            Intent::Do(action, subject) => {
                self.effect = Some(ask(&self.dump, None, jobs, "Looking", move |java, _| action.apply(java, subject)));
            }
            Intent::Go(view, focus) => self.go(view, focus),
        }
    }

    fn go(&mut self, view: View, focus: Option<Subject>) {
        self.history.go(Place { view, selection: focus.or(self.history.here().selection) });
        self.focus = focus;
        self.effect = None;
    }

    pub fn show(&mut self, ui: &mut Ui, peers: &[Peer], shell: &mut Shell) {
        match Task::finished(&mut self.effect) {
            Some(Ok(Effect::Go(view, subject))) => self.go(view, Some(subject)),
            Some(Ok(Effect::Copy(text))) => {
                ui.ctx().copy_text(text);
                shell.requests.push(Request::Tell(Ok("Copied.".to_owned())));
            }
            Some(Err(cause)) => shell.requests.push(Request::Tell(Err(cause))),
            None => {}
        }
        let is_judged_anew = self.judgement.follow(&self.dump, peers, shell);
        if is_judged_anew {
            self.inspector.forget();
            let is_at_start = !self.history.can_step(-1) && self.history.here().view == View::Overview;
            if let Some(card) = self.judgement.verdict.cards.first().filter(|_| is_at_start) {
                self.history.here_mut().selection = card.subject;
            }
        }
        self.forget_panes(is_judged_anew, &shell.jobs);

        let Place { view, selection } = self.history.here().clone();
        if self.shown.replace(view.clone()).is_some_and(|last| last != view) {
            // The new view takes the keyboard once nothing else has it.
            ui.memory_mut(|memory| memory.focused().into_iter().for_each(|id| memory.surrender_focus(id)));
        }
        let verdict = Arc::clone(&self.judgement.verdict);
        let mut explorer = Explorer { dump: &self.dump, verdict: &verdict, peers, shell };
        views::show(ui, &view, &mut explorer);
        if explorer.shell.shows_side_panel {
            let frame = Frame::new().fill(colors(ui).card);
            let room = ui.available_width();
            let panel = Panel::right("inspector")
                .frame(frame)
                .default_size((room * 0.31).max(300.0))
                .size_range(280.0..=kit::widest_side_panel(room).max(280.0));
            panel.show(ui, |ui| self.inspector.show(ui, selection, &mut explorer));
        }
        let pane = self.panes.entry(view.clone()).or_insert_with(|| match view {
            View::Overview => Pane::Overview(Box::new(overview::Overview::new(&verdict))),
            View::Leaks => Pane::Leaks(leaks::Leaks::default()),
            View::Holders => Pane::Holders(Box::new(holders::Holders::new(&verdict))),
            View::Investigation => Pane::Investigation(investigation::Form::default()),
            View::List(_) => Pane::List(Box::default()),
            View::Treemap(_) => Pane::Treemap(Box::default()),
            View::Compare => Pane::Compare(Box::default()),
            View::Query => Pane::Query(Box::default()),
        });
        CentralPanel::no_frame().frame(Frame::new().fill(colors(ui).page)).show(ui, |ui| {
            ui.push_id(&view, |ui| match (pane, &view) {
                (Pane::Overview(overview), _) => overview.show(ui, &self.judgement, &mut explorer),
                (Pane::Leaks(leaks), _) => leaks.show(ui, self.focus.take(), &mut explorer),
                (Pane::Holders(holders), _) => holders.show(ui, &mut explorer),
                (Pane::List(list), View::List(query)) => list.show(ui, query, &mut self.focus, &mut explorer),
                (Pane::Treemap(treemap), View::Treemap(trail)) => treemap.show_view(ui, trail, &mut explorer),
                (Pane::Compare(compare), _) => compare.show(ui, &mut explorer),
                (Pane::Query(console), _) => console.show(ui, &mut explorer),
                (Pane::Investigation(form), _) => form.show(ui, &mut self.judgement, &mut explorer),
                (Pane::List(_) | Pane::Treemap(_), _) => unreachable!("a pane is made for its view"),
            });
        });
    }

    /// Lets go of the panes that the history has lost, and of those that show an old verdict.
    fn forget_panes(&mut self, is_judged_anew: bool, jobs: &Jobs) {
        let places = self.history.places();
        let is_forgotten = |view: &View, _: &mut Pane| match view {
            // Query holds what the user typed, and Waste takes seconds to work out.
            View::Query | View::List(Query::Waste) => false,
            View::Overview | View::Leaks | View::Holders | View::List(Query::Histogram(Grouping::Site))
                if is_judged_anew =>
            {
                true
            }
            _ => places.iter().all(|place| place.view != *view),
        };
        for pane in self.panes.extract_if(is_forgotten) {
            jobs.discard(pane);
        }
    }

    fn report(&self, title: String, ending: &str, format: Format, only: Option<&'static str>) -> Export {
        let dump = self.dump();
        let verdict = Arc::clone(&self.judgement.verdict);
        Export::new(ending, move |out| {
            let mut report =
                verdict.report(&dump.java(verdict.recording.as_deref())?, title.clone(), format == Format::Html);
            report.sections.retain(|section| only.is_none_or(|key| section.key == key));
            Ok(out.write_all(report.render(format).as_bytes())?)
        })
    }
}

impl Document for DumpTab {
    fn warnings(&self) -> &[String] {
        &self.judgement.warnings
    }

    fn views(&self) -> &'static [&'static str] {
        &NAMES
    }

    fn show_view(&mut self, number: usize) {
        self.go(View::numbered(number, &self.dump), None);
    }

    fn can_step(&self, steps: isize) -> bool {
        self.history.can_step(steps)
    }

    fn step(&mut self, steps: isize) {
        self.history.step(steps);
        self.focus = None;
        self.effect = None;
    }

    fn csv(&self) -> Option<Export> {
        let view = &self.history.here().view;
        match self.panes.get(view)? {
            Pane::Overview(_) => Some(self.report(String::new(), "overview.csv", Format::Csv, None)),
            Pane::Leaks(_) => Some(self.report(String::new(), "leaks.csv", Format::Csv, Some("leaks"))),
            Pane::List(list) => list.csv(NAMES[view.number()]),
            Pane::Treemap(treemap) => treemap.csv(),
            Pane::Compare(compare) => compare.csv(),
            Pane::Query(console) => console.csv(),
            Pane::Holders(holders) => Some(holders.csv()),
            Pane::Investigation(_) => None,
        }
    }

    fn html(&self, title: String) -> Export {
        self.report(title, "report.html", Format::Html, None)
    }
}
