//! Charts, stacked on one axis with one cursor.

use egui::{
    Align, Align2, Color32, Key, Layout, Modifiers, Rangef, Rect, Response, RichText, Role, Sense, Shape, Ui,
    WidgetInfo, pos2, vec2,
};
use egui_plot::{Line, Plot, PlotBounds, PlotPoints, PlotTransform, Points, VLine};
use heapglass::gclog::Kind;
use heapglass::report::{Chart, Mark, Series, Unit};

use super::axes::{self, Range};
use crate::kit;
use crate::theme::{self, BODY, Colors, colors};

/// A value is shown for a dot if the cursor is within this part of the range.
const NEAR_PART: f64 = 0.01;

/// A line with fewer points shows where they are.
const FEW_POINTS: usize = 12;

/// What there is to draw.
pub struct Scene<'a> {
    /// These decide which tracks there are, so that none jumps when a range has nothing for it.
    pub outlines: &'a [Chart],
    /// The charts of the range.
    pub charts: &'a [Chart],
    /// Of the tracks in order. The last is for all that follow too.
    pub heights: &'a [f32],
    pub whole: Range,
    pub range: Range,
    /// Where the selected event is.
    pub marked: Option<f64>,
    /// Where dumps were taken, and their names.
    pub dumps: &'a [(f64, String)],
}

/// What the user did to the charts.
pub enum Steer {
    /// Chose a range, as a step in the history.
    Choose(Range),
    /// Panned or zoomed a little.
    Nudge(Range),
    /// Clicked. This gives a stop's distance from there, from its position and duration.
    Pick(Box<dyn Fn(f64, f64) -> f64 + Send>),
}

#[derive(Debug, Default)]
pub struct Tracks {
    /// Where on the axis the pointer is.
    cursor: Option<f64>,
    /// Where a drag began and has got to.
    drag: Option<Range>,
}

/// What all tracks of a frame share.
#[derive(Clone, Copy)]
struct Stage {
    whole: Range,
    range: Range,
    /// Where the selected event is.
    marked: Option<f64>,
    cursor: Option<f64>,
}

impl Tracks {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        &Scene { outlines, charts, heights, whole, range, marked, dumps }: &Scene<'_>,
    ) -> Option<Steer> {
        let stage = Stage { whole, range, marked, cursor: self.cursor.take() };
        let mut steer = None;
        for (number, outline) in outlines.iter().filter(|chart| chart.categories.is_empty()).enumerate() {
            let chart = charts.iter().find(|chart| chart.title == outline.title);
            let series = chart.map_or(&[][..], |chart| &chart.series);
            kit::card_frame(ui).inner_margin(egui::Margin::symmetric(12, 8)).show(ui, |ui| {
                legend(ui, outline, series, stage);
                let (_, rect) = ui.allocate_space(vec2(ui.available_width(), heights[number.min(heights.len() - 1)]));
                let is_empty = series.iter().all(|series| series.points.iter().all(|point| point.1.is_nan()));
                if is_empty {
                    let font = theme::regular(BODY);
                    ui.painter().text(
                        rect.center(),
                        Align2::CENTER_CENTER,
                        "Nothing in this range",
                        font,
                        colors(ui).quiet,
                    );
                }
                let transform = (ui.is_rect_visible(rect) && !is_empty).then(|| plot(ui, rect, outline, series, stage));
                if let Some(transform) = &transform {
                    mark_dumps(ui, transform, dumps, number == 0);
                }
                let area = ui.interact(
                    transform.map_or(rect, |it| *it.frame()),
                    ui.scope_id().with(&outline.title),
                    Sense::click_and_drag(),
                );
                area.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, format!("Chart: {}", outline.title)));
                let by_pointer = transform.and_then(|transform| self.pointer(ui, &area, &transform, outline.y, stage));
                steer = by_pointer.or(keys(&area, stage)).or(steer.take());
                if kit::was_tabbed_to(&area) {
                    kit::focus_ring(ui, &area);
                }
            });
        }
        if self.cursor != stage.cursor {
            ui.ctx().request_repaint();
        }
        steer
    }

    fn pointer(
        &mut self,
        ui: &Ui,
        area: &Response,
        transform: &PlotTransform,
        unit: Unit,
        stage: Stage,
    ) -> Option<Steer> {
        let x_at = |at| transform.value_from_position(at).x.clamp(stage.range.0, stage.range.1);
        let (from, to) = stage.range;
        if let Some((start, end)) = self.drag {
            let edges = Rangef::new(transform.position_from_point_x(start), transform.position_from_point_x(end));
            let band = Rect::from_x_y_ranges(edges.as_positive(), area.rect.y_range());
            ui.painter().rect_filled(band, 0, colors(ui).accent.gamma_multiply(0.18));
        }
        let at = area.interact_pointer_pos().or(area.hover_pos())?;
        self.cursor = Some(x_at(at));
        if area.clicked() || area.drag_started() {
            area.request_focus();
        }
        let (scroll, zoom) = ui.input(|input| (input.smooth_scroll_delta.x, input.zoom_delta()));
        let is_panning =
            area.dragged() && (!area.dragged_by(egui::PointerButton::Primary) || ui.input(|it| it.modifiers.shift));
        let pixels = if is_panning { area.drag_delta().x } else { scroll };
        if pixels != 0.0 || (zoom - 1.0).abs() > f32::EPSILON {
            let shift = -f64::from(pixels / area.rect.width()) * (to - from);
            return Some(Steer::Nudge(stage.moved(shift, zoom.into(), x_at(at))));
        }
        if area.dragged() && !is_panning {
            let start =
                self.drag.map_or_else(|| x_at(ui.input(|it| it.pointer.press_origin()).unwrap_or(at)), |drag| drag.0);
            self.drag = Some((start, x_at(at)));
        } else if area.drag_stopped() {
            let (start, end) =
                self.drag.take().filter(|(start, end)| (end - start).abs() > (to - from) * NEAR_PART / 2.0)?;
            return Some(Steer::Choose(stage.bounded(start.min(end), (end - start).abs())));
        } else if area.double_clicked() {
            return Some(Steer::Choose(stage.whole));
        } else if area.clicked_by(egui::PointerButton::Primary) {
            let transform = *transform;
            return Some(Steer::Pick(Box::new(move |x, millis| {
                let height = if unit == Unit::Millis { transform.position_from_point_y(millis) - at.y } else { 0.0 };
                (transform.position_from_point_x(x) - at.x).hypot(height).into()
            })));
        }
        None
    }
}

/// A chart that can be read, but not zoomed.
pub fn still(ui: &mut Ui, chart: &Chart, height: f32) {
    let charts = std::slice::from_ref(chart);
    let id = ui.scope_id().with(("cursor", &chart.title));
    let mut tracks = Tracks { cursor: ui.data(|data| data.get_temp(id)).flatten(), drag: None };
    let range = chart.range;
    tracks.show(
        ui,
        &Scene { outlines: charts, charts, heights: &[height], whole: range, range, marked: None, dumps: &[] },
    );
    ui.data_mut(|data| data.insert_temp(id, tracks.cursor));
}

fn mark_dumps(ui: &Ui, transform: &PlotTransform, dumps: &[(f64, String)], has_names: bool) {
    let frame = *transform.frame();
    let painter = ui.painter().with_clip_rect(frame.intersect(ui.clip_rect()));
    let color = colors(ui).accent;
    for (number, (at, name)) in dumps.iter().enumerate() {
        let x = transform.position_from_point_x(*at);
        painter.extend(Shape::dashed_line(&[pos2(x, frame.top()), pos2(x, frame.bottom())], (1.0, color), 4.0, 3.0));
        if has_names {
            let (side, align) = if x > frame.center().x { (-4.0, Align2::RIGHT_TOP) } else { (4.0, Align2::LEFT_TOP) };
            // Names of dumps that are close together would cover each other on one line.
            let at = pos2(x + side, frame.top() + 14.0 * (number % 3) as f32);
            painter.text(at, align, kit::text::cut_in_middle(name, 24), theme::regular(11.0), color);
        }
    }
}

fn keys(area: &Response, stage: Stage) -> Option<Steer> {
    let has_keyboard = kit::takes_arrows(area);
    let is_pressed = |key| has_keyboard && area.ctx.input_mut(|input| input.consume_key(Modifiers::NONE, key));
    let (from, to) = stage.range;
    if is_pressed(Key::Home) {
        return Some(Steer::Choose(stage.whole));
    }
    let moves = [
        (Key::ArrowLeft, -0.1, 1.0),
        (Key::ArrowRight, 0.1, 1.0),
        (Key::Plus, 0.0, 1.5),
        (Key::Equals, 0.0, 1.5),
        (Key::Minus, 0.0, 1.0 / 1.5),
    ];
    let (_, part, zoom) = moves.into_iter().find(|(key, ..)| is_pressed(*key))?;
    let centre = stage.marked.filter(|at| (from..=to).contains(at)).unwrap_or(from.midpoint(to));
    Some(Steer::Nudge(stage.moved(part * (to - from), zoom, centre)))
}

impl Stage {
    /// The range after a shift, and a zoom that leaves `centre` where it is.
    fn moved(self, shift: f64, zoom: f64, centre: f64) -> Range {
        let (from, to) = self.range;
        self.bounded(centre - (centre - from) / zoom + shift, (to - from) / zoom)
    }

    /// A range within the log, and no finer than a log's clock.
    fn bounded(self, from: f64, width: f64) -> Range {
        let width = width.max(0.01);
        let (start, end) = self.whole;
        if width >= (end - start) * 0.9999 {
            return self.whole;
        }
        let from = from.clamp(start, end - width);
        (from, from + width)
    }
}

/// A space has one colour, and so has a kind of pause, whatever else a log has.
fn color(colors: &Colors, chart: &Chart, series: &Series) -> Color32 {
    let [blue, orange, green, _, red, teal, _, pink] = colors.series;
    let kinds = [
        (Kind::Young, blue),
        (Kind::Mixed, teal),
        (Kind::CyclePause, green),
        (Kind::Degenerated, orange),
        (Kind::Full, red),
        (Kind::Stall, pink),
    ];
    let space = space_color(colors, &chart.title);
    match series.name.as_str() {
        "capacity" => colors.quiet,
        "before" => colors.wash(space, 0.4),
        "live set" | "promotion" | "time in GC" | "daemon" => orange,
        name => {
            let number = chart.series.iter().position(|other| other.name == name).unwrap_or(0);
            let own = if number == 0 { space } else { colors.series[number % colors.series.len()] };
            kinds.iter().find(|(kind, _)| kind.name() == name).map_or(own, |(_, color)| *color)
        }
    }
}

pub fn space_color(colors: &Colors, name: &str) -> Color32 {
    let [blue, _, green, violet, _, teal, gold, _] = colors.series;
    match name {
        "Eden" | "Young" => green,
        "Survivors" | "Survivor 0" | "Survivor 1" => gold,
        "Old generation" | "Old" => violet,
        "Metaspace" => teal,
        _ => blue,
    }
}

fn legend(ui: &mut Ui, outline: &Chart, series: &[Series], stage: Stage) {
    let width = stage.range.1 - stage.range.0;
    let value_at_cursor = |name: &str| {
        let series = series.iter().find(|it| it.name == name)?;
        let cursor = stage.cursor?;
        let distance = |point: &&(f64, f64)| (point.0 - cursor).abs();
        let nearest =
            series.points.iter().filter(|it| !it.1.is_nan()).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        (series.mark != Mark::Dots || distance(&nearest) <= width * NEAR_PART).then(|| outline.y.of(nearest.1))
    };
    let colors = colors(ui);
    let mut ui = kit::legend(ui);
    ui.label(RichText::new(&outline.title).font(theme::strong(BODY)));
    for series in &outline.series {
        let size = if series.mark == Mark::Dots { vec2(7.0, 7.0) } else { vec2(12.0, 3.0) };
        kit::swatch(&mut ui, size, color(colors, outline, series), &series.name);
        if let Some(value) = value_at_cursor(&series.name) {
            ui.small(value.to_string());
        }
    }
    if let Some(cursor) = stage.cursor.filter(|_| ui.available_width() > 90.0) {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.small(axes::place_text(cursor, width, outline.x.1))
        });
    }
}

fn plot(ui: &mut Ui, rect: Rect, outline: &Chart, series: &[Series], stage: Stage) -> PlotTransform {
    let colors = colors(ui);
    let (from, to) = stage.range;
    // A point at an end would be cut in half.
    let margin = (to - from) * NEAR_PART;
    let x_unit = outline.x.1;
    let y_unit = outline.y;
    let highest = series.iter().flat_map(|it| &it.points).map(|point| point.1).fold(0.0, f64::max);
    let top = if highest > 0.0 { highest * 1.08 } else { 1.0 };
    let mut ui = ui.new_child(egui::UiBuilder::new().max_rect(rect).id_salt(&outline.title));
    ui.style_mut().text_styles.insert(egui::TextStyle::Body, theme::regular(11.0));
    ui.visuals_mut().override_text_color = Some(colors.quiet);
    let plot = Plot::new("plot")
        .height(rect.height())
        .sense(Sense::hover())
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_drag(false)
        .allow_axis_zoom_drag(false)
        .allow_boxed_zoom(false)
        .allow_double_click_reset(false)
        .show_x(false)
        .show_y(false)
        .show_background(false)
        .grid_color(colors.line)
        .grid_spacing(2.0..=12.0)
        .x_grid_spacer(move |input| axes::marks(input.bounds, rect.width() / 110.0, x_unit))
        .y_grid_spacer(move |input| axes::marks(input.bounds, rect.height() / 28.0, y_unit))
        .custom_x_axes(vec![
            egui_plot::AxisHints::new_x().label_spacing(1.0..=2.0).formatter(move |mark, _| axes::label(mark, x_unit)),
        ])
        .custom_y_axes(vec![
            egui_plot::AxisHints::new_y()
                .label_spacing(1.0..=2.0)
                .min_thickness(68.0)
                .formatter(move |mark, _| axes::label(mark, y_unit)),
        ]);
    let shown = plot.show(&mut ui, |plot| {
        plot.set_plot_bounds(PlotBounds::from_min_max(
            [from - margin, -top * 0.04],
            [to.max(from + 0.001) + margin, top],
        ));
        // Draw "before" first, so that it does not cover the heap after a collection.
        let (back, front): (Vec<_>, Vec<_>) = series.iter().partition(|series| series.name == "before");
        for series in back.into_iter().chain(front) {
            let color = color(colors, outline, series);
            for run in series.points.split(|point| point.1.is_nan()).filter(|run| !run.is_empty()) {
                let points: PlotPoints<'_> = run.iter().map(|&(x, y)| [x, y]).collect();
                if matches!(series.mark, Mark::Line | Mark::Limit) && run.len() > 1 {
                    let width = if series.mark == Mark::Line { 1.4 } else { 1.0 };
                    plot.line(Line::new("", points).color(color).width(width).allow_band(false));
                    if series.mark == Mark::Line && series.points.len() < FEW_POINTS {
                        plot.points(
                            Points::new("", run.iter().map(|&(x, y)| [x, y]).collect::<PlotPoints<'_>>())
                                .color(color)
                                .radius(2.3),
                        );
                    }
                } else {
                    plot.points(Points::new("", points).color(color).radius(if run.len() > 500 { 1.5 } else { 2.3 }));
                }
            }
        }
        for (at, color) in [(stage.cursor, colors.quiet), (stage.marked, colors.text)] {
            if let Some(at) = at {
                plot.vline(VLine::new("", at).color(color).width(1.0));
            }
        }
    });
    shown.transform
}
