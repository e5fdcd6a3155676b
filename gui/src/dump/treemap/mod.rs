//! The dominator tree as nested rectangles, coloured by class.

mod layout;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use egui::{
    Color32, Frame, Key, Mesh, Modifiers, Rect, Response, RichText, Role, Sense, StrokeKind, Ui, WidgetInfo, vec2,
};
use heapglass::heap::{ClassId, Heap};
use heapglass::java::names;
use heapglass::memory::object_set::ObjectSet;
use heapglass::memory::regions::{Detail, Region};
use heapglass::report::{Value, write_csv};

use self::layout::{Cell, STRIP};
use super::explorer::Explorer;
use crate::export::Export;
use crate::intent::Intent;
use crate::intent::view::{Trail, View};
use crate::jobs::Derived;
use crate::kit::tree::Host;
use crate::kit::{self, text};
use crate::theme::{self, BODY, Colors, SMALL, colors};

/// Breadcrumbs beyond these are left out, from the middle.
const CRUMBS: usize = 4;
const COLORED_CLASSES: usize = 7;

#[derive(Debug, Default)]
pub struct Treemap {
    whole: Derived<(), Arc<Region>>,
    map: Map,
}

/// The regions as they are laid out for one size.
#[derive(Debug, Default)]
struct Map {
    size: egui::Vec2,
    cells: Vec<Cell>,
    /// The classes that cover most, which have a colour each.
    colored: Vec<ClassId>,
    /// The cell that the keyboard is on, or that the menu is for.
    cursor: Option<usize>,
}

impl Treemap {
    pub fn show_view(&mut self, ui: &mut Ui, trail: &Trail, explorer: &mut Explorer<'_>) {
        Frame::new().inner_margin(kit::PAGE_MARGIN).show(ui, |ui| {
            ui.heading("Treemap");
            ui.weak("Area is retained size; colour, the main class. A click zooms in.");
            ui.horizontal(|ui| breadcrumbs(ui, trail, self.whole.value().map(|whole| whole.bytes), explorer));
            self.show_map(ui, trail, None, explorer);
        });
    }

    /// With a height it is an outline within a page. With none it is the view itself, and takes all the room.
    pub fn show_map(&mut self, ui: &mut Ui, trail: &Trail, height: Option<f32>, explorer: &mut Explorer<'_>) {
        self.whole.follow(&(), || {
            let group = trail
                .last()
                .map_or_else(|| ObjectSet::of(explorer.dump.heap().tree().root()), |(group, _)| group.clone());
            let detail = if height.is_some() { Detail::Entries } else { Detail::Full };
            explorer.ask("Mapping", move |java, progress| Ok(Arc::new(Region::of(java, &group, detail, progress)?)))
        });
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), height.unwrap_or(ui.available_height() - 24.0)));
        let legend = kit::legend(ui);
        let Some(whole) = kit::ready(&mut ui.new_child(egui::UiBuilder::new().max_rect(rect)), &mut self.whole) else {
            return;
        };
        let response = ui.interact(rect, ui.scope_id().with("treemap"), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Map of retained memory"));
        if height.is_none() {
            kit::focus_if_free(&response);
        }
        if whole.parts.is_empty() {
            return kit::empty_state(
                &mut ui.new_child(egui::UiBuilder::new().max_rect(rect)),
                "It retains nothing but itself.",
                "",
            );
        }
        self.map.fit(whole, rect.size());
        if ui.is_rect_visible(rect) {
            self.map.paint(ui, whole, rect);
        }
        self.map.legend(legend, explorer.dump.heap());
        self.map.interact(ui, &response, whole, trail, explorer);
    }

    pub fn csv(&self) -> Option<Export> {
        fn rows(region: &Region, depth: u64) -> Vec<Vec<Value>> {
            let row = |part: &Region| vec![Value::Bytes(part.bytes), part.label().into(), Value::Count(depth)];
            region.parts.iter().flat_map(|part| [row(part)].into_iter().chain(rows(part, depth + 1))).collect()
        }
        let whole = Arc::clone(self.whole.value()?);
        let keys = ["retained_bytes", "description", "depth"];
        Some(Export::new("treemap.csv", move |out| Ok(write_csv(&keys, rows(&whole, 0).into_iter(), out)?)))
    }
}

fn breadcrumbs(ui: &mut Ui, trail: &Trail, bytes: Option<u64>, explorer: &mut Explorer<'_>) {
    let names = ["The whole heap"].into_iter().chain(trail.iter().map(|(_, name)| name.as_str()));
    let width = (ui.available_width() - 210.0) / (trail.len().clamp(1, CRUMBS - 1)) as f32 - 30.0;
    ui.spacing_mut().item_spacing.x = 6.0;
    for (depth, name) in names.enumerate().filter(|(depth, _)| *depth == 0 || depth + CRUMBS > trail.len() + 1) {
        if depth > 0 {
            ui.weak(if depth > 1 && depth + CRUMBS == trail.len() + 2 { "› … ›" } else { "›" });
        }
        if depth == trail.len() {
            ui.label(text::line(ui, name, theme::strong(BODY), colors(ui).text, width));
        } else if text::name_link(ui, name, if depth == 0 { 110.0 } else { width }).clicked() {
            explorer.request(Intent::Go(View::Treemap(trail[..depth].to_vec()), None));
        }
    }
    if let Some(bytes) = bytes {
        ui.weak(Value::Bytes(bytes).to_string());
    }
}

impl Map {
    fn fit(&mut self, whole: &Region, size: egui::Vec2) {
        if size == self.size {
            return;
        }
        let cells = layout::cells(whole, Rect::from_min_size(egui::Pos2::ZERO, size));
        let mut areas = HashMap::<ClassId, f32>::new();
        for cell in cells.iter().filter(|cell| cell.is_leaf) {
            if let Some(class) = cell.regions(whole).last().and_then(Region::main_class) {
                *areas.entry(class).or_default() += cell.rect.area();
            }
        }
        let mut areas: Vec<_> = areas.into_iter().collect();
        areas.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        *self = Self {
            size,
            cells,
            colored: areas.into_iter().map(|it| it.0).take(COLORED_CLASSES).collect(),
            cursor: None,
        };
    }

    fn color(&self, colors: &Colors, class: Option<ClassId>) -> Color32 {
        let rank = self.colored.iter().position(|&it| Some(it) == class);
        rank.map_or(colors.wash(colors.quiet, 0.2), |rank| colors.wash(colors.series[rank], 0.45))
    }

    fn legend(&self, mut line: Ui, heap: &Heap) {
        for class in self.colored.iter().copied().map(Some).chain([None]) {
            let name = class.map_or("other classes", |class| names::simple(&heap.classes()[class].name));
            let color = self.color(colors(&line), class);
            if line.available_width() > 40.0 + 7.0 * name.len() as f32 {
                kit::swatch(&mut line, vec2(10.0, 10.0), color, name);
            }
        }
    }

    fn paint(&self, ui: &Ui, whole: &Region, rect: Rect) {
        let colors = colors(ui);
        let painter = ui.painter().with_clip_rect(rect);
        let mut mesh = Mesh::default();
        let mut labels = Vec::new();
        for cell in &self.cells {
            let Some(region) = cell.regions(whole).last() else { continue };
            let place = cell.rect.translate(rect.min.to_vec2());
            let size = Value::Bytes(region.bytes).to_string();
            if cell.has_strip {
                let core = region.core();
                let name = if std::ptr::eq(core, region) {
                    region.label()
                } else {
                    format!("{}  ›  {}", region.label(), core.label())
                };
                mesh.add_colored_rect(
                    place.with_max_y(place.top() + STRIP).shrink(0.5),
                    colors.wash(colors.quiet, 0.25),
                );
                let name = if place.width() > 200.0 { format!("{size}   {name}") } else { name };
                let words = text::line(ui, &name, theme::strong(SMALL), colors.text, place.width() - 12.0);
                labels.push((place.min + vec2(6.0, 3.0), words));
            } else if cell.is_leaf {
                mesh.add_colored_rect(place.shrink(0.5), self.color(colors, region.main_class()));
                let outer = cell.regions(whole).take(cell.path.len() - 1).filter(|it| it.is_application).last();
                let outer = outer.filter(|_| region.subject.is_some()).map(|outer| format!("in {}", outer.name));
                let label = region.label();
                let is_roomy = place.width() > 6.5 * label.len() as f32;
                let name = if is_roomy { &label } else { &region.name };
                let lines = [Some(name.to_owned()), Some(size), outer].into_iter().flatten();
                let room =
                    if place.width() > 70.0 && place.height() > 36.0 { (place.height() / 17.0) as usize } else { 0 };
                let lines: Vec<_> = lines.take(room).collect();
                for (number, words) in lines.iter().enumerate() {
                    let words = text::line(ui, words, theme::regular(SMALL), colors.text, place.width() - 8.0);
                    let shift = vec2(0.0, 16.0 * (number as f32 - (lines.len() - 1) as f32 / 2.0));
                    labels.push((place.center() - words.size() / 2.0 + shift, words));
                }
            }
        }
        painter.add(mesh);
        for (at, words) in labels {
            painter.galley(at, words, Color32::PLACEHOLDER);
        }
    }

    /// Of a cell and those around it, the outermost that is worth zooming to: clearly less than the whole.
    fn target(&self, whole: &Region, cell: usize) -> usize {
        let path = &self.cells[cell].path;
        let around = (0..=cell).filter(|&other| path.starts_with(&self.cells[other].path));
        let candidates = around.zip(self.cells[cell].regions(whole)).filter(|(_, region)| region.subject.is_some());
        let mut target = cell;
        for (other, region) in candidates {
            target = other;
            if region.bytes < whole.bytes - whole.bytes / 10 {
                break;
            }
        }
        target
    }

    fn interact(&mut self, ui: &Ui, map: &Response, whole: &Region, trail: &Trail, explorer: &mut Explorer<'_>) {
        let origin = map.rect.min.to_vec2();
        let pointed =
            map.hover_pos().and_then(|at| self.cells.iter().rposition(|cell| cell.rect.contains(at - origin)));
        let target = pointed.map(|cell| self.target(whole, cell));
        let has_keyboard = kit::takes_arrows(map);
        if map.clicked() || map.secondary_clicked() {
            self.cursor = target.or(self.cursor);
        }
        let is_pressed = |key| has_keyboard && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        let step = [(Key::ArrowRight, 1), (Key::ArrowDown, 1), (Key::ArrowLeft, -1), (Key::ArrowUp, -1)];
        let step = step.into_iter().find(|(key, _)| is_pressed(*key)).map(|it| it.1);
        if let Some(step) = step {
            let mut stops: Vec<_> =
                (0..self.cells.len()).filter(|&it| self.cells[it].is_leaf).map(|it| self.target(whole, it)).collect();
            let mut seen = HashSet::new();
            stops.retain(|&stop| seen.insert(stop));
            let at =
                stops.iter().position(|&stop| Some(stop) == self.cursor).map_or(0, |at| at.saturating_add_signed(step));
            self.cursor = stops.get(at).copied().or(self.cursor);
        }
        if let Some((_, outer)) = trail.split_last().filter(|_| is_pressed(Key::Backspace)) {
            explorer.request(Intent::Go(View::Treemap(outer.to_vec()), None));
        }
        for cell in [target, self.cursor.filter(|_| has_keyboard)].into_iter().flatten() {
            ui.painter().rect_stroke(
                self.cells[cell].rect.translate(origin),
                0,
                (2.0, colors(ui).text),
                StrokeKind::Inside,
            );
        }
        if let Some(cell) = pointed.filter(|_| !map.context_menu_opened()) {
            egui::Tooltip::for_widget(map).at_pointer().gap(14.0).show(|ui| describe(ui, &self.cells[cell], whole));
        }

        let Some(regions) = self.cursor.map(|cell| self.cells[cell].regions(whole).collect::<Vec<_>>()) else { return };
        let Some(region) = regions.last() else { return };
        let Some(subject) = region.subject else { return };
        map.context_menu(|ui| explorer.menu(ui, subject));
        if map.clicked() && region.set.is_some() {
            let passed = regions.iter().filter_map(|region| Some((region.set.clone()?, region.label())));
            explorer.request(Intent::Go(View::Treemap(trail.iter().cloned().chain(passed).collect()), Some(subject)));
        } else if map.clicked() || step.is_some() {
            explorer.request(Intent::Select(subject));
        }
    }
}

fn describe(ui: &mut Ui, cell: &Cell, whole: &Region) {
    egui::Grid::new("regions").spacing([10.0, 2.0]).min_row_height(16.0).show(ui, |ui| {
        for region in cell.regions(whole) {
            ui.label(RichText::new(Value::Bytes(region.bytes).to_string()).font(theme::strong(BODY)));
            ui.weak(Value::share(region.bytes, whole.bytes).to_string());
            ui.label(text::name_line(ui, &region.label(), 480.0, colors(ui).text));
            ui.end_row();
        }
    });
}
