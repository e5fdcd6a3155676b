//! Icons, painted as shapes so that they need no font.

use egui::{Color32, IconData, Painter, Pos2, Rect, Response, Role, Sense, Stroke, Ui, Vec2, WidgetInfo, vec2};

use crate::theme::{RADIUS, colors};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Icon {
    Left,
    Right,
    Up,
    Down,
    Plus,
    Cross,
    Menu,
}

impl Icon {
    /// Its lines, in a square from -1 to 1.
    fn lines(self) -> &'static [&'static [(f32, f32)]] {
        match self {
            Self::Left => &[&[(0.5, -1.0), (-0.5, 0.0), (0.5, 1.0)]],
            Self::Right => &[&[(-0.5, -1.0), (0.5, 0.0), (-0.5, 1.0)]],
            Self::Up => &[&[(-1.0, 0.5), (0.0, -0.5), (1.0, 0.5)]],
            Self::Down => &[&[(-1.0, -0.5), (0.0, 0.5), (1.0, -0.5)]],
            Self::Plus => &[&[(-1.0, 0.0), (1.0, 0.0)], &[(0.0, -1.0), (0.0, 1.0)]],
            Self::Cross => &[&[(-0.7, -0.7), (0.7, 0.7)], &[(-0.7, 0.7), (0.7, -0.7)]],
            Self::Menu => &[&[(-1.2, -0.8), (1.2, -0.8)], &[(-1.2, 0.0), (1.2, 0.0)], &[(-1.2, 0.8), (1.2, 0.8)]],
        }
    }

    pub fn paint(self, painter: &Painter, centre: Pos2, radius: f32, color: Color32) {
        for line in self.lines() {
            painter.line(line.iter().map(|&(x, y)| centre + vec2(x, y) * radius).collect(), Stroke::new(1.4, color));
        }
    }
}

/// A button with only an icon. Its name is its tooltip, and is what a screen reader says.
pub fn button(ui: &mut Ui, icon: Icon, name: &str) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(24.0), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), name));
    if response.hovered() {
        ui.painter().rect_filled(rect, RADIUS, colors(ui).hover);
    }
    icon.paint(ui.painter(), rect.center(), 5.0, if icon == Icon::Cross { colors(ui).quiet } else { colors(ui).text });
    super::focus_ring(ui, &response);
    response.on_hover_text(name)
}

/// The logo is a treemap: left, top, right and bottom in sixteenths, and a colour.
const LOGO: [([u8; 4], Color32); 4] = [
    ([0, 0, 9, 16], Color32::from_rgb(0x2f, 0x6f, 0xdb)),
    ([10, 0, 16, 8], Color32::from_rgb(0xf0, 0x90, 0x30)),
    ([10, 9, 16, 12], Color32::from_rgb(0x2f, 0xb0, 0x70)),
    ([10, 13, 16, 16], Color32::from_rgb(0x9b, 0x72, 0xe6)),
];

pub fn logo(ui: &mut Ui, size: f32) {
    let (rect, _) = ui.allocate_exact_size(Vec2::splat(size), Sense::hover());
    for (edges, color) in LOGO {
        let [left, top, right, bottom] = edges.map(|edge| f32::from(edge) * size / 16.0);
        ui.painter().rect_filled(
            Rect::from_min_max(rect.min + vec2(left, top), rect.min + vec2(right, bottom)),
            3,
            color,
        );
    }
}

/// The logo as the window's icon.
pub fn window_icon() -> IconData {
    const SIZE: u8 = 64;
    let color = |x: u8, y: u8| {
        let is_in =
            |[left, top, right, bottom]: [u8; 4]| (left..right).contains(&(x / 4)) && (top..bottom).contains(&(y / 4));
        LOGO.iter().find(|(edges, _)| is_in(*edges)).map_or(Color32::TRANSPARENT, |(_, color)| *color)
    };
    let rgba = (0..SIZE).flat_map(|y| (0..SIZE).flat_map(move |x| color(x, y).to_array())).collect();
    IconData { rgba, width: SIZE.into(), height: SIZE.into() }
}
