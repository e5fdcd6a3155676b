//! The panel that follows the selection: what it is, why it is alive, what is in it and what refers to it.

use egui::{Align, Frame, Label, Layout, Margin, RichText, ScrollArea, Ui};
use heapglass::dump::inspect::Profile;
use heapglass::dump::paths::Chain;
use heapglass::java::Subject;
use heapglass::report::shown;
use heapglass::rows::Query;

use super::explorer::Explorer;
use crate::command::Command;
use crate::intent::Intent;
use crate::intent::action::Action;
use crate::jobs::Derived;
use crate::kit::icons::{self, Icon};
use crate::kit::table::{Fit, Gesture, filter_box};
use crate::kit::tree::{Host, Tree};
use crate::kit::{self, text};
use crate::theme::{self, colors};

/// A list with no more rows needs no filter.
const FEW_ROWS: usize = 20;
const MARGIN: Margin = Margin::symmetric(14, 10);

#[derive(Debug, Default)]
pub struct Inspector {
    pinned: Option<Subject>,
    /// The title of the list that was chosen last. It stays for the next subject that has one of that title.
    list: &'static str,
    // Each has a job of its own, since a path or a search for referrers may take long.
    profile: Derived<Subject, (Subject, Profile)>,
    chain: Derived<Subject, Chain>,
    tree: Derived<Query, Tree>,
}

impl Inspector {
    pub fn unpin(&mut self) {
        self.pinned = None;
    }

    /// Has the subject looked at again, since a recording may have come or gone.
    pub fn forget(&mut self) {
        self.profile = Derived::default();
    }

    pub fn show(&mut self, ui: &mut Ui, selection: Option<Subject>, explorer: &mut Explorer<'_>) {
        ui.take_available_space();
        let Some(subject) = self.pinned.or(selection) else {
            return kit::empty_state(ui, "Nothing is selected.", "Click an object or a class.");
        };
        self.profile
            .follow(&subject, || explorer.ask("Inspecting", move |java, _| Ok((subject, Profile::of(java, subject)))));
        self.chain.follow(&subject, || {
            explorer.ask("Finding the path", move |java, _| {
                Ok(subject.object(java).map_or_default(|it| Chain::to(java, it, true)))
            })
        });
        let Some((subject, profile)) = kit::ready(ui, &mut self.profile).cloned() else { return };
        let room = ui.available_height();
        Frame::new()
            .inner_margin(Margin { bottom: 0, ..MARGIN })
            .show(ui, |ui| self.header(ui, subject, &profile, explorer));
        ScrollArea::vertical()
            .id_salt(subject)
            .max_height(room * 0.52)
            .content_margin(Margin { top: 0, ..MARGIN })
            .show(ui, |ui| {
                ui.set_width(ui.available_width());
                summary(ui, subject, &profile, explorer);
                self.path(ui, subject, explorer);
            });
        ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top(), (1.0, colors(ui).line));
        self.lists(ui, &profile, explorer);
    }

    fn header(&mut self, ui: &mut Ui, subject: Subject, profile: &Profile, explorer: &mut Explorer<'_>) {
        ui.horizontal(|ui| {
            let address = profile.address.map_or_default(|address| format!("{address:#x}"));
            ui.add(Label::new(RichText::new(address).monospace().weak()).selectable(true));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                explorer.shell.run_if(&icons::button(ui, Icon::Cross, "Hide the inspector"), Command::SidePanel);
                let pin = ui
                    .selectable_label(self.pinned.is_some(), "Pin")
                    .on_hover_text("Keep this here while the selection moves");
                if pin.clicked() {
                    self.pinned = if self.pinned.is_some() { None } else { Some(subject) };
                }
                let explore = ui.selectable_label(false, "Explore…");
                egui::Popup::menu(&explore).show(|ui| explorer.menu(ui, subject));
            });
        });
        ui.add(
            Label::new(RichText::new(text::cut_in_middle(&profile.label, 120)).font(theme::strong(15.0)))
                .selectable(true)
                .wrap(),
        );
    }

    fn path(&mut self, ui: &mut Ui, subject: Subject, explorer: &mut Explorer<'_>) {
        ui.add_space(10.0);
        ui.horizontal(|ui| {
            ui.label(RichText::new("Path from a root").font(theme::strong(theme::BODY)));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for (action, name) in [(Action::CopyPath, "Copy"), (Action::Paths, "All paths")] {
                    if ui.link(RichText::new(name).small()).clicked() {
                        explorer.request(Intent::Do(action, subject));
                    }
                }
            });
        });
        match self.chain.value() {
            Some(chain) if self.chain.is_for(&subject) || !self.chain.is_slow() => {
                explorer.chain(ui, chain, 0);
                if chain.hops.is_empty() {
                    ui.weak("No root that is in the dump reaches it.");
                }
            }
            _ => _ = ui.weak(self.chain.failure().unwrap_or("Working it out…")),
        }
    }

    fn lists(&mut self, ui: &mut Ui, profile: &Profile, explorer: &mut Explorer<'_>) {
        let chosen = profile.lists.iter().position(|(title, _)| *title == self.list).unwrap_or_default();
        let switch = Frame::new().inner_margin(Margin { top: 6, ..Margin::symmetric(8, 0) }).show(ui, |ui| {
            ui.horizontal(|ui| kit::switch(ui, profile.lists.iter().map(|(title, _)| *title), chosen)).inner
        });
        let Some((title, query)) = profile.lists.get(switch.inner.unwrap_or(chosen)) else { return };
        if switch.inner.is_some() {
            self.list = title;
        }
        self.tree.follow(query, || explorer.tree_of(query));
        if !self.tree.is_for(query) && self.tree.is_slow() {
            return kit::empty_state(ui, "Working it out…", "");
        }
        let Some(tree) = kit::ready(ui, &mut self.tree) else { return };
        if tree.listing.rows.len() > FEW_ROWS {
            let line = Frame::new().inner_margin(Margin::symmetric(8, 0));
            line.show(ui, |ui| {
                ui.horizontal(|ui| filter_box(ui, &mut tree.filter, "Filter the list", "a name or a value", &mut false))
            });
        }
        // Only a click or Enter follows a row, so that the arrow keys do not replace the list that they move in.
        let gesture = ui.push_id(query, |ui| tree.show(ui, title, Fit::Side, explorer)).inner;
        if let Some((subject, Gesture::Click | Gesture::Open)) = gesture {
            explorer.request(Intent::Inspect(subject));
        }
    }
}

fn summary(ui: &mut Ui, subject: Subject, profile: &Profile, explorer: &mut Explorer<'_>) {
    ui.spacing_mut().interact_size.y = 16.0;
    ui.spacing_mut().item_spacing.y = 10.0;
    ui.add_space(2.0);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 18.0;
        for (title, value) in shown(&profile.figures) {
            kit::figure(ui, title, |ui| ui.label(value.to_string()));
        }
    });
    if let Some(words) = &profile.text {
        Frame::new().fill(colors(ui).page).corner_radius(theme::RADIUS).inner_margin(8).show(ui, |ui| {
            ui.set_width(ui.available_width());
            let lines = words.lines().map(text::safe).collect::<Vec<_>>().join("\n");
            ScrollArea::vertical().id_salt("text").max_height(96.0).show(ui, |ui| {
                ui.add(Label::new(RichText::new(lines).monospace()).selectable(true).wrap());
            });
            if ui.link(RichText::new("Copy all of it").small()).clicked() {
                explorer.request(Intent::Do(Action::CopyText, subject));
            }
        });
    }
    ui.spacing_mut().item_spacing.y = 4.0;
    for (fact, target) in &profile.relations {
        let Some((title, value)) = shown(std::slice::from_ref(fact)).next() else { continue };
        let name = value.to_string();
        kit::titled(ui, title, 66.0, |ui| match *target {
            Some(target) => explorer.link(&text::name_link(ui, &name, ui.available_width()), target),
            None => _ = ui.label(&name),
        });
    }
}
