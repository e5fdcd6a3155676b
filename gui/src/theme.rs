//! The look: colours for light and dark, fonts, and spacing.

use egui::epaint::text::{FontInsert, FontPriority, InsertFontFamily};
use egui::{Color32, Context, CornerRadius, FontData, FontFamily, FontId, Stroke, Style, TextStyle, Theme, Ui, vec2};

pub const BODY: f32 = 13.0;
pub const SMALL: f32 = 11.5;
pub const RADIUS: u8 = 6;
const STRONG: &str = "strong";

/// The colours of one theme.
#[derive(Debug)]
pub struct Colors {
    pub page: Color32,
    pub card: Color32,
    pub line: Color32,
    pub hover: Color32,
    pub text: Color32,
    pub quiet: Color32,
    pub accent: Color32,
    pub selected: Color32,
    pub good: Color32,
    pub warn: Color32,
    pub bad: Color32,
    /// Blue, orange, green, violet, red, teal, gold and pink.
    pub series: [Color32; 8],
}

const fn rgb(hex: u32) -> Color32 {
    let [_, red, green, blue] = hex.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

const LIGHT: Colors = Colors {
    page: rgb(0xf3_f4f7),
    card: rgb(0xff_ffff),
    line: rgb(0xdd_e0e7),
    hover: rgb(0xea_edf2),
    text: rgb(0x1b_1f27),
    quiet: rgb(0x5d_6675),
    accent: rgb(0x25_63c9),
    selected: rgb(0xda_e7fc),
    good: rgb(0x1a_7f4b),
    warn: rgb(0x9a_6400),
    bad: rgb(0xc2_2f2f),
    series: [
        rgb(0x2f_6fdb),
        rgb(0xe0_7b1a),
        rgb(0x1f_9d5c),
        rgb(0x8b_5cd6),
        rgb(0xd6_3c3c),
        rgb(0x12_98a8),
        rgb(0xb8_9406),
        rgb(0xd0_4f9b),
    ],
};

const DARK: Colors = Colors {
    page: rgb(0x14_161a),
    card: rgb(0x1c_1f25),
    line: rgb(0x30_353f),
    hover: rgb(0x28_2d36),
    text: rgb(0xe4_e7ec),
    quiet: rgb(0x98_a1b0),
    accent: rgb(0x74_a7ff),
    selected: rgb(0x23_3757),
    good: rgb(0x5f_d097),
    warn: rgb(0xf0_bd5a),
    bad: rgb(0xff_8585),
    series: [
        rgb(0x66_9eff),
        rgb(0xf5_a04e),
        rgb(0x4f_c88a),
        rgb(0xb0_8cf5),
        rgb(0xff_7070),
        rgb(0x45_c4d3),
        rgb(0xe0_c247),
        rgb(0xf0_82c0),
    ],
};

impl Colors {
    /// A colour washed into the card, for a background.
    pub fn wash(&self, color: Color32, strength: f32) -> Color32 {
        self.card.lerp_to_gamma(color, strength)
    }
}

pub fn colors(ui: &Ui) -> &'static Colors {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

pub fn regular(size: f32) -> FontId {
    FontId::proportional(size)
}

pub fn strong(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(STRONG.into()))
}

pub fn install(context: &Context) {
    let fonts: [(_, &[u8], _); 2] = [
        ("Inter", include_bytes!("../fonts/Inter-Regular.otf"), FontFamily::Proportional),
        ("Inter SemiBold", include_bytes!("../fonts/Inter-SemiBold.otf"), strong(BODY).family),
    ];
    for (name, bytes, family) in fonts {
        let families = vec![InsertFontFamily { family, priority: FontPriority::Highest }];
        context.add_font(FontInsert::new(name, FontData::from_static(bytes), families));
    }
    context.style_mut_of(Theme::Light, |style| dress(style, &LIGHT));
    context.style_mut_of(Theme::Dark, |style| dress(style, &DARK));
}

fn dress(style: &mut Style, colors: &Colors) {
    style.text_styles.extend([
        (TextStyle::Body, regular(BODY)),
        (TextStyle::Button, regular(BODY)),
        (TextStyle::Small, regular(SMALL)),
        (TextStyle::Heading, strong(18.0)),
        (TextStyle::Monospace, FontId::monospace(12.0)),
    ]);
    style.interaction.selectable_labels = false;
    style.scroll_animation = egui::style::ScrollAnimation::none();
    style.spacing.item_spacing = vec2(8.0, 6.0);
    style.spacing.button_padding = vec2(10.0, 4.0);
    style.spacing.interact_size.y = 24.0;
    style.spacing.scroll.dormant_handle_opacity = 0.5;

    let visuals = &mut style.visuals;
    let line = Stroke::new(1.0, colors.line);
    visuals.panel_fill = colors.page;
    visuals.window_fill = colors.card;
    visuals.window_stroke = line;
    visuals.extreme_bg_color = colors.card;
    visuals.faint_bg_color = colors.hover;
    visuals.hyperlink_color = colors.accent;
    visuals.weak_text_color = Some(colors.quiet);
    visuals.warn_fg_color = colors.warn;
    visuals.error_fg_color = colors.bad;
    visuals.selection.bg_fill = colors.selected;
    visuals.selection.stroke = Stroke::new(1.0, colors.accent);
    // A blinking cursor would keep an idle window busy.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    let states = [
        (&mut widgets.noninteractive, colors.card, line),
        (&mut widgets.inactive, colors.card, line),
        (&mut widgets.hovered, colors.hover, line),
        (&mut widgets.open, colors.hover, line),
        (&mut widgets.active, colors.selected, Stroke::new(1.0, colors.accent)),
    ];
    for (state, fill, border) in states {
        state.weak_bg_fill = fill;
        state.bg_fill = colors.line;
        state.bg_stroke = border;
        state.fg_stroke = Stroke::new(1.0, colors.text);
        state.corner_radius = CornerRadius::same(RADIUS);
        state.expansion = 0.0;
    }
}
