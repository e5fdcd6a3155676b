//! The one table: rows of fixed height, of which only those in sight are formatted. Numbers stand left of the text, so
//! a tree's depth cannot push them out.

use std::borrow::Cow;
use std::ops::Range;

use egui::{
    Align2, Event, FontId, Key, Modifiers, Rangef, Rect, Response, Role, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2,
};
use heapglass::report::{Column, Value};
use heapglass::rows::Sort;

use super::icons::Icon;
use super::text;
use crate::theme::{self, BODY, SMALL, colors};

const ROW: f32 = 24.0;
const INDENT: f32 = 14.0;
const PADDING: f32 = 10.0;

/// Whether a row has rows below it, and shows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    /// No row of this table has any.
    Flat,
    Leaf,
    Closed,
    Open,
    Loading,
    /// It stands for rows that are still to be fetched.
    More,
}

/// A row as the table draws it.
#[derive(Debug)]
pub struct Line<'a> {
    pub cells: Cow<'a, [Value]>,
    pub depth: usize,
    pub fold: Fold,
}

/// What the user did to a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gesture {
    Click,
    /// The keyboard moved to it.
    Reach,
    /// Enter, or a double click.
    Open,
    Toggle,
    Expand,
    Collapse,
}

#[derive(Debug, Default)]
pub struct TableState {
    pub cursor: Option<usize>,
    pub sort: Option<Sort>,
    /// A row to scroll to in the next frame.
    pub wanted: Option<usize>,
    /// The column of the last click.
    pub clicked_column: Option<usize>,
}

impl TableState {
    pub fn move_to(&mut self, row: usize) {
        self.cursor = Some(row);
        self.wanted = Some(row);
    }
}

/// How a table sits in its view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// It is the view: it takes all the room and scrolls, and has the keyboard unless something else does.
    Main,
    /// It takes all the room and scrolls.
    Side,
    /// It is as high as its rows, in a page that scrolls.
    Inline,
}

pub struct Table<'a> {
    /// For screen readers, and to keep its scroll.
    pub name: &'a str,
    pub columns: &'a [Column],
    pub count: usize,
    pub line: &'a dyn Fn(usize) -> Line<'a>,
    /// Adds to a row's context menu.
    pub menu: &'a mut dyn FnMut(&mut Ui, usize),
    /// For a grid, which shows all of its columns: the width of each, and whether it is text.
    pub grid: Option<&'a [(f32, bool)]>,
    pub is_sortable: bool,
    pub fit: Fit,
}

/// The columns that are shown, each with its number and its place.
type Places = [(usize, Rangef)];

impl Table<'_> {
    pub fn show(mut self, ui: &mut Ui, state: &mut TableState) -> Option<(usize, Gesture)> {
        let Some(grid) = self.grid else { return self.show_in_room(ui, state) };
        let scrolled = ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
            ui.set_width(ui.available_width().max(grid.iter().map(|column| column.0).sum()));
            self.show_in_room(ui, state)
        });
        scrolled.inner
    }

    fn show_in_room(&mut self, ui: &mut Ui, state: &mut TableState) -> Option<(usize, Gesture)> {
        let places = self.places(ui.available_rect_before_wrap().x_range());
        let gesture = ui.push_id(self.name, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            self.header(ui, &places, state);
            if self.fit == Fit::Inline {
                return self.body(ui, &places, state);
            }
            ScrollArea::vertical()
                .auto_shrink(false)
                .min_scrolled_height(ROW)
                .show(ui, |ui| self.body(ui, &places, state))
                .inner
        });
        gesture.inner
    }

    /// The first column always shows. Each other one does if it leaves the text as much room as it is worth.
    fn places(&self, room: Rangef) -> Vec<(usize, Rangef)> {
        if let Some(grid) = self.grid {
            let edges =
                grid.iter().scan(room.min, |x, (width, _)| Some(Rangef::new(std::mem::replace(x, *x + width), *x)));
            let stretched = |(at, place): (usize, Rangef)| {
                (at, if at + 1 == grid.len() && grid[at].1 { Rangef::new(place.min, room.max) } else { place })
            };
            return edges.enumerate().map(stretched).collect();
        }
        let is_address = |column: &Column| matches!(column.key, Some("address" | "example"));
        let lists_objects = self.columns.iter().any(is_address);
        let width_and_room = |column: &Column| match (column.key, column.title.unwrap_or_default()) {
            _ if is_address(column) => (118.0, 330.0),
            (_, "Share") => (104.0, 340.0),
            (Some("shallow_bytes" | "retained_objects"), _) if lists_objects => (86.0, 420.0),
            (Some("count_change" | "count"), _) => (86.0, 280.0),
            (Some("end_seconds" | "max_ms"), _) => (94.0, 130.0),
            (_, title) => ((title.len() as f32 * 6.5 + 26.0).max(86.0), 190.0),
        };
        let last = self.columns.len() - 1;
        let mut left = room.span();
        let numbers = self.columns[..last].iter().enumerate().filter(|(_, column)| column.title.is_some());
        let mut numbers: Vec<(usize, (f32, f32))> = numbers.map(|(at, column)| (at, width_and_room(column))).collect();
        if let Some((_, (_, text_room))) = numbers.first_mut() {
            *text_room = f32::MIN;
        }
        numbers.sort_by(|a, b| a.1.1.total_cmp(&b.1.1));
        numbers.retain(|&(_, (width, text_room))| {
            let fits = left - width >= text_room;
            left -= if fits { width } else { 0.0 };
            fits
        });
        numbers.sort_by_key(|(at, _)| *at);
        let widths = numbers.into_iter().map(|(at, (width, _))| (at, width)).chain([(last, left)]);
        widths.scan(room.min, |x, (at, width)| Some((at, Rangef::new(std::mem::replace(x, *x + width), *x)))).collect()
    }

    fn is_text(&self, column: usize) -> bool {
        self.grid.map_or(column + 1 == self.columns.len(), |grid| grid[column].1)
    }

    fn header(&self, ui: &mut Ui, places: &Places, state: &mut TableState) {
        let colors = colors(ui);
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW + 2.0));
        for &(column, place) in places {
            let title = self.columns[column].title.unwrap_or_default();
            let cell = Rect::from_x_y_ranges(place, rect.y_range());
            let sort = state.sort.filter(|sort| sort.column == column);
            let mut color = if sort.is_some() { colors.text } else { colors.quiet };
            if self.is_sortable {
                let button = ui.interact(cell.shrink(2.0), ui.scope_id().with(("header", column)), Sense::click());
                button.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Sort by {title}")));
                super::focus_ring(ui, &button);
                color = if button.hovered() { colors.accent } else { color };
                if button.clicked() {
                    state.sort =
                        Some(Sort { column, descending: sort.map_or(!self.is_text(column), |it| !it.descending) });
                    ui.ctx().request_repaint();
                }
            }
            let (anchor, align, side) = if self.is_text(column) {
                (cell.left_center() + vec2(PADDING, 0.0), Align2::LEFT_CENTER, 1.0)
            } else {
                (cell.right_center() - vec2(PADDING, 0.0), Align2::RIGHT_CENTER, -1.0)
            };
            let galley = text::line(ui, title, theme::strong(SMALL), color, cell.width() - PADDING);
            let words = align.anchor_size(anchor, galley.size());
            ui.painter().galley(words.min, galley, color);
            if let Some(sort) = sort {
                let centre = words.center() + vec2(side * (words.width() / 2.0 + 8.0), 0.0);
                if sort.descending { Icon::Down } else { Icon::Up }.paint(ui.painter(), centre, 3.0, color);
            }
        }
        ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, colors.line));
    }

    fn body(&mut self, ui: &mut Ui, places: &Places, state: &mut TableState) -> Option<(usize, Gesture)> {
        let (_, all) = ui.allocate_space(vec2(ui.available_width(), self.count as f32 * ROW));
        // Positions use `f64`, because `f32` is not exact at a million rows.
        let top = |row: usize| (f64::from(all.top()) + row as f64 * f64::from(ROW)) as f32;
        let rect_of = |row| Rect::from_min_size(pos2(all.left(), top(row)), vec2(all.width(), ROW));
        let row_at = |y: f32| (((f64::from(y) - f64::from(all.top())) / f64::from(ROW)) as usize).min(self.count);
        let in_sight = row_at(ui.clip_rect().top())..row_at(ui.clip_rect().bottom() + ROW);

        let area = if self.fit == Fit::Inline { all } else { all.intersect(ui.clip_rect()) };
        let table = ui.interact(area, ui.scope_id().with("rows"), Sense::focusable_noninteractive());
        table.widget_info(|| WidgetInfo::labeled(Role::Table, true, self.name));
        if self.fit == Fit::Main {
            super::focus_if_free(&table);
        }
        let has_keyboard = super::takes_arrows(&table);
        let mut gesture =
            if has_keyboard { self.keys(ui, state, in_sight.len().saturating_sub(2).max(1)) } else { None };
        if let Some(row) = state.wanted.take() {
            let is_far = row + 1 < in_sight.start || row > in_sight.end;
            ui.scroll_to_rect(rect_of(row), is_far.then_some(egui::Align::Center));
            ui.ctx().request_repaint();
        }
        for (row, line) in self.lines(in_sight, places) {
            let response = ui.interact(rect_of(row), ui.scope_id().with(row), Sense::CLICK);
            let is_cursor =
                state.cursor == Some(row) || (state.cursor.is_none() && row == 0 && super::was_tabbed_to(&table));
            let arrow = paint(ui, &response, &line, (places, self.grid), is_cursor.then_some(has_keyboard));
            let is_on_arrow =
                response.interact_pointer_pos().is_some_and(|it| arrow.is_some_and(|arrow| arrow.contains(it.x)));
            if response.clicked() || response.secondary_clicked() {
                table.request_focus();
                state.clicked_column = response
                    .interact_pointer_pos()
                    .and_then(|at| places.iter().find(|it| it.1.contains(at.x)))
                    .map(|it| it.0);
                state.cursor = if is_on_arrow { state.cursor } else { Some(row) };
                gesture = match response.clicked() {
                    true if is_on_arrow || line.fold == Fold::More => Some((row, Gesture::Toggle)),
                    true if response.double_clicked() => Some((row, Gesture::Open)),
                    true => Some((row, Gesture::Click)),
                    false => Some((row, Gesture::Reach)),
                };
            }
            response.context_menu(|ui| {
                (self.menu)(ui, row);
                if ui.button("Copy the row").clicked() {
                    ui.ctx().copy_text(self.as_text(&line));
                }
            });
        }
        gesture
    }

    /// The rows in sight. If they are all deep, they are moved left together.
    fn lines<'a>(&self, rows: Range<usize>, places: &Places) -> Vec<(usize, Line<'a>)>
    where
        Self: 'a,
    {
        let mut lines: Vec<(usize, Line<'a>)> = rows.map(|row| (row, (self.line)(row))).collect();
        let levels = (places.last().map_or(0.0, |(_, place)| place.span()) / 2.0 / INDENT) as usize;
        let excess = lines.iter().map(|(_, line)| line.depth).max().unwrap_or(0).saturating_sub(levels);
        let shift = lines.iter().map(|(_, line)| line.depth).min().unwrap_or(0).min(excess);
        for (_, line) in &mut lines {
            line.depth = (line.depth - shift).min(levels);
        }
        lines
    }

    fn keys(&self, ui: &Ui, state: &mut TableState, page: usize) -> Option<(usize, Gesture)> {
        let last = self.count.checked_sub(1)?;
        let presses = |key| ui.input_mut(|it| it.count_and_consume_key(Modifiers::NONE, key));
        let forward = presses(Key::ArrowDown) + page * presses(Key::PageDown) + self.count * presses(Key::End);
        let back = presses(Key::ArrowUp) + page * presses(Key::PageUp) + self.count * presses(Key::Home);
        if forward + back > 0 {
            let row =
                state.cursor.map_or(forward.saturating_sub(1), |row| row + forward).saturating_sub(back).min(last);
            state.move_to(row);
            return Some((row, Gesture::Reach));
        }
        let row = state.cursor.unwrap_or(0).min(last);
        if ui.input(|input| input.events.contains(&Event::Copy)) {
            ui.ctx().copy_text(self.as_text(&(self.line)(row)));
        }
        let gestures = [
            (Key::Enter, Gesture::Open),
            (Key::ArrowRight, Gesture::Expand),
            (Key::ArrowLeft, Gesture::Collapse),
            (Key::Space, Gesture::Toggle),
        ];
        let (_, gesture) = gestures.into_iter().find(|(key, _)| presses(*key) > 0)?;
        state.cursor = Some(row);
        Some((row, gesture))
    }

    fn as_text(&self, line: &Line<'_>) -> String {
        let shown = self.columns.iter().zip(line.cells.iter()).filter(|(column, _)| column.title.is_some());
        shown.map(|(_, cell)| text::safe(&cell.to_string())).collect::<Vec<_>>().join("\t")
    }
}

/// The width that each column of a grid needs for some of its rows, and whether it is text.
pub fn grid_columns(columns: &[Column], rows: &[&[Value]]) -> Vec<(f32, bool)> {
    let column = |(at, column): (usize, &Column)| {
        let letters =
            rows.iter().map(|row| row[at].to_string().chars().count()).chain(column.title.map(|title| title.len() + 2));
        (
            (letters.max().unwrap_or(0) as f32 * 7.5 + 2.0 * PADDING).clamp(60.0, 420.0),
            rows.iter().any(|row| matches!(row[at], Value::Text(_))),
        )
    };
    columns.iter().enumerate().map(column).collect()
}

fn paint_grid_row(ui: &Ui, row: &Response, cells: &[Value], places: &Places, grid: &[(f32, bool)], is_cursor: bool) {
    const LONGEST: usize = 400;
    let colors = colors(ui);
    let words = |cell: &Value| cell.to_string().chars().take(LONGEST).collect::<String>();
    for (&(column, place), cell) in places.iter().zip(cells) {
        let (font, color) = if let Value::Address(_) = cell {
            (FontId::monospace(SMALL), colors.accent)
        } else {
            (theme::regular(BODY), colors.text)
        };
        let galley = text::line(ui, &words(cell), font, color, place.span() - 2.0 * PADDING);
        let left = if grid[column].1 { place.min + PADDING } else { place.max - PADDING - galley.size().x };
        if galley.elided && row.hover_pos().is_some_and(|at| place.contains(at.x)) {
            row.clone().on_hover_text_at_pointer(text::safe(&words(cell)));
        }
        ui.painter().galley(pos2(left, row.rect.center().y - galley.size().y / 2.0), galley, color);
    }
    row.widget_info(|| {
        WidgetInfo::selected(Role::Row, true, is_cursor, cells.iter().map(words).collect::<Vec<_>>().join(" | "))
    });
}

/// `cursor` is whether the table has the keyboard, for the row that has the cursor. Gives where the arrow is.
fn paint(
    ui: &Ui,
    row: &Response,
    line: &Line<'_>,
    (places, grid): (&Places, Option<&[(f32, bool)]>),
    cursor: Option<bool>,
) -> Option<Rangef> {
    let colors = colors(ui);
    let painter = ui.painter();
    let rect = row.rect;
    match cursor {
        Some(true) => _ = painter.rect_filled(rect, 0, colors.selected),
        Some(false) => _ = painter.rect_filled(rect, 0, colors.wash(colors.selected, 0.6)),
        None if row.hovered() => _ = painter.rect_filled(rect, 0, colors.wash(colors.hover, 0.7)),
        None => {}
    }
    if let Some(grid) = grid {
        paint_grid_row(ui, row, &line.cells, places, grid, cursor.is_some());
        return None;
    }
    let (&(last, place), numbers) = places.split_last()?;
    for &(column, place) in numbers {
        let value = &line.cells[column];
        let anchor = pos2(place.max - PADDING, rect.center().y);
        let (font, color) = match *value {
            Value::Address(_) => (FontId::monospace(SMALL), colors.quiet),
            Value::BytesChange(change) | Value::CountChange(change) if change != 0 => {
                (theme::regular(BODY), if change > 0 { colors.bad } else { colors.good })
            }
            Value::Share(share) => {
                let bar =
                    Rect::from_x_y_ranges(place.min + 2.0..=place.min + 42.0, Rangef::point(anchor.y).expand(3.0));
                super::paint_share(ui, bar, share, colors.accent);
                (theme::regular(BODY), colors.quiet)
            }
            _ => (theme::regular(BODY), colors.text),
        };
        let words = match *value {
            Value::Share(share @ 0.999..1.0) => Value::Share(share.min(0.999)).to_string(),
            _ => text::safe(&value.to_string()),
        };
        painter.text(anchor, Align2::RIGHT_CENTER, words, font, color);
    }

    let left = place.min + PADDING + line.depth as f32 * INDENT;
    let arrow = match line.fold {
        Fold::Closed => Some(Icon::Right),
        Fold::Open | Fold::Loading => Some(Icon::Down),
        Fold::More => Some(Icon::Plus),
        Fold::Flat | Fold::Leaf => None,
    };
    if let Some(icon) = arrow {
        icon.paint(painter, pos2(left + 4.0, rect.center().y), 3.5, colors.quiet);
    }
    let left = if line.fold == Fold::Flat { left } else { left + INDENT + 2.0 };
    let words = line.cells[last].to_string();
    let waiting = if line.fold == Fold::Loading { "  (working…)" } else { "" };
    let color = if line.fold == Fold::More { colors.accent } else { colors.text };
    let galley = text::name_line(ui, &format!("{words}{waiting}"), place.max - PADDING - left, color);
    let is_cut = galley.elided || galley.text().len() < words.len();
    painter.galley(pos2(left, rect.center().y - galley.size().y / 2.0), galley, color);

    row.widget_info(|| WidgetInfo::selected(Role::Row, true, cursor.is_some(), &words));
    let pointed = row.hover_pos().and_then(|at| places.iter().find(|(_, place)| place.contains(at.x)));
    match pointed.map(|&(column, _)| &line.cells[column]) {
        Some(&Value::Bytes(bytes @ 1024..)) => {
            _ = row.clone().on_hover_text_at_pointer(format!("{} bytes", Value::Count(bytes)));
        }
        Some(Value::Text(words)) if is_cut => {
            _ = row.clone().on_hover_text_at_pointer(text::cut_in_middle(words, 2000));
        }
        _ => {}
    }
    arrow.map(|_| Rangef::new(left - INDENT - 8.0, left - 1.0))
}

/// The box for a table's filter. Esc empties it, and Enter or Down go on to the table.
pub fn filter_box(ui: &mut Ui, filter: &mut String, name: &str, example: &str, wants_keyboard: &mut bool) {
    let field = egui::TextEdit::singleline(filter).hint_text(format!("Filter: {example}")).desired_width(f32::INFINITY);
    let field = ui.add(field.margin(super::FIELD_MARGIN)).accessible_name(name);
    if std::mem::take(wants_keyboard) {
        field.request_focus();
    } else if super::escape_pressed(ui) {
        filter.clear();
    } else if field.has_focus() && ui.input(|input| input.key_pressed(Key::ArrowDown)) {
        field.surrender_focus();
    }
}

/// The line under a table: how many rows it has, and any sums.
pub fn footer(ui: &mut Ui, (shown, all): (usize, usize), sums: &[String]) {
    let rows = |count| format!("{} row{}", Value::Count(count as u64), if count == 1 { "" } else { "s" });
    let count = match all - shown {
        0 => rows(all),
        hidden => {
            format!("{} of {}, {} filtered out", Value::Count(shown as u64), rows(all), Value::Count(hidden as u64))
        }
    };
    super::caption(ui, &[&[count], sums].concat().join("  ·  "));
}

/// Shows a table in a box that fills the room, above a line for its footer.
pub fn boxed<R>(ui: &mut Ui, footer_height: f32, table: impl FnOnce(&mut Ui) -> R) -> R {
    let height = (ui.available_height() - footer_height - 2.0).max(2.0 * ROW);
    let frame = super::card_frame(ui).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.set_height(height);
        table(ui)
    });
    frame.inner
}
