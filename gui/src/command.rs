//! Everything that the menu, the palette and the keyboard can ask for, each with its name and keys.

use egui::{Context, Event, Key, KeyboardShortcut, Modifiers};

use crate::settings::Theme;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Open,
    OpenFolder,
    SampleDump,
    SampleLog,
    Reload,
    SaveCsv,
    SaveHtml,
    NewTab,
    NextTab,
    PreviousTab,
    CloseTab,
    Back,
    Forward,
    Palette,
    Filter,
    SidePanel,
    Theme(Theme),
    ForgetRecent,
    Help,
    Quit,
    /// The tab's view of this number, from 0.
    View(usize),
}

const VIEW_KEYS: [Key; 9] =
    [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8, Key::Num9];

impl Command {
    /// The menu, in its groups.
    pub const GROUPS: [&[Self]; 5] = [
        &[Self::Open, Self::OpenFolder, Self::SampleDump, Self::SampleLog, Self::Reload, Self::ForgetRecent],
        &[Self::SaveHtml, Self::SaveCsv],
        &[Self::NewTab, Self::PreviousTab, Self::NextTab, Self::CloseTab],
        &[Self::SidePanel, Self::Theme(Theme::Light), Self::Theme(Theme::Dark), Self::Theme(Theme::System)],
        &[Self::Help, Self::Quit],
    ];

    /// All but the views. Of two that differ only by Shift, the one with it comes first.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Palette, Self::Back, Self::Forward, Self::Filter].into_iter().chain(Self::GROUPS.concat())
    }

    fn describe(self) -> (&'static str, Option<(Modifiers, Key)>) {
        let command = Modifiers::COMMAND;
        let shifted = Modifiers::COMMAND | Modifiers::SHIFT;
        match self {
            Self::Open => ("Open a file…", Some((command, Key::O))),
            Self::OpenFolder => ("Open a folder of logs…", None),
            Self::SampleDump => ("Open the sample dump", None),
            Self::SampleLog => ("Open the sample log", None),
            Self::Reload => ("Reload", Some((Modifiers::NONE, Key::F5))),
            Self::SaveCsv => ("Save this view as CSV…", Some((command, Key::S))),
            Self::SaveHtml => ("Save the report as HTML…", Some((shifted, Key::S))),
            Self::NewTab => ("New tab", Some((command, Key::T))),
            Self::NextTab => ("Next tab", Some((Modifiers::CTRL, Key::Tab))),
            Self::PreviousTab => ("Previous tab", Some((Modifiers::CTRL | Modifiers::SHIFT, Key::Tab))),
            Self::CloseTab => ("Close the tab", Some((command, Key::W))),
            Self::Back => ("Back", Some((Modifiers::ALT, Key::ArrowLeft))),
            Self::Forward => ("Forward", Some((Modifiers::ALT, Key::ArrowRight))),
            Self::Palette => ("Go to…", Some((command, Key::K))),
            Self::Filter => ("Filter the rows", Some((command, Key::F))),
            Self::SidePanel => ("Show or hide the side panel", Some((command, Key::I))),
            Self::Theme(Theme::Light) => ("Light theme", None),
            Self::Theme(Theme::Dark) => ("Dark theme", None),
            Self::Theme(Theme::System) => ("The system's theme", None),
            Self::ForgetRecent => ("Forget recent files", None),
            Self::Help => ("Keyboard shortcuts", Some((Modifiers::NONE, Key::F1))),
            Self::Quit => ("Quit", Some((command, Key::Q))),
            Self::View(number) => ("", VIEW_KEYS.get(number).map(|&key| (command, key))),
        }
    }

    pub fn label(self) -> &'static str {
        self.describe().0
    }

    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        self.describe().1.map(|(modifiers, key)| KeyboardShortcut::new(modifiers, key))
    }

    /// The keys as this system writes them; empty if it has none.
    pub fn keys(self, context: &Context) -> String {
        self.shortcut().map_or_default(|shortcut| context.format_shortcut(&shortcut))
    }

    /// The command whose keys, or whose button on the mouse, were just pressed.
    pub fn pressed(context: &Context) -> Option<Self> {
        let is_typing = context.text_edit_focused();
        let mut all = Self::all().chain((0..VIEW_KEYS.len()).map(Self::View));
        context.input_mut(|input| {
            let buttons = [(egui::PointerButton::Extra1, Self::Back), (egui::PointerButton::Extra2, Self::Forward)];
            let by_mouse = buttons.into_iter().find(|(button, _)| input.pointer.button_pressed(*button)).map(|it| it.1);
            let wants_help = !is_typing && input.events.iter().any(|it| matches!(it, Event::Text(text) if text == "?"));
            // On a Mac, Alt with an arrow moves by a word.
            let is_free =
                |command| !(is_typing && cfg!(target_os = "macos") && matches!(command, Self::Back | Self::Forward));
            all.find(|&it| is_free(it) && it.shortcut().is_some_and(|keys| input.consume_shortcut(&keys)))
                .or(by_mouse)
                .or(wants_help.then_some(Self::Help))
        })
    }
}
