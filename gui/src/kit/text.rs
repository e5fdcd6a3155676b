//! Java's names and Heapglass's sentences, set so that the part that matters stands out.

use std::sync::Arc;

use egui::text::{LayoutJob, TextFormat, TextWrapping};
use egui::{Color32, FontId, Galley, Response, RichText, Ui};
use heapglass::browse::Sentence;
use heapglass::java::Subject;
use heapglass::report::printable;

use crate::theme::{self, BODY, colors};

/// No line is this wide, and a name from a dump may be a thousand times as long.
const LONGEST_LINE: usize = 400;

/// Text from a file, with nothing in it that could break a line or turn it round.
pub fn safe(text: &str) -> String {
    printable(text).into_owned()
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn cut_in_middle(text: &str, most: usize) -> String {
    let letters: Vec<char> = printable(text).chars().collect();
    if letters.len() <= most {
        return letters.into_iter().collect();
    }
    letters[..most / 2].iter().chain(&['…']).chain(&letters[letters.len() + 1 - most / 2..]).collect()
}

/// One line, cut at its end if it must be.
pub fn line(ui: &Ui, text: &str, font: FontId, color: Color32, width: f32) -> Arc<Galley> {
    let job = LayoutJob::simple_singleline(safe(text), font, color);
    ui.painter().layout_job(LayoutJob { wrap: TextWrapping::truncate_at_width(width), ..job })
}

/// How many of a word's first bytes are a package: lower-case names, each with its dot, before a capital.
///
/// One name alone may be a class before its constant, such as `index_jsp.CACHE`, and so does not count.
fn package_length(word: &str) -> usize {
    let is_package = |name: &&str| name.ends_with('.') && name.starts_with(|c: char| c.is_ascii_lowercase());
    let length = word.split_inclusive('.').take_while(is_package).map(str::len).sum();
    let is_before_class = word[length..].starts_with(|c: char| c.is_ascii_uppercase() || c == '$');
    if is_before_class && word[..length].matches('.').count() > 1 { length } else { 0 }
}

/// One line with names in it. Packages are dim. If it is too long they go first, then the early steps of a path.
pub fn name_line(ui: &Ui, text: &str, width: f32, color: Color32) -> Arc<Galley> {
    let text = printable(&text[..text.floor_char_boundary(LONGEST_LINE)]);
    // What follows the first quote is a string's content, so it has no package names.
    let (names, value) = text.split_at(text.find('"').unwrap_or(text.len()));
    let lay_out = |names: &str, has_packages: bool| {
        let mut job = LayoutJob { wrap: TextWrapping::truncate_at_width(width), ..Default::default() };
        let mut add = |text: &str, font, color| job.append(text, 0.0, TextFormat::simple(font, color));
        for word in names.split_inclusive(' ') {
            let (package, rest) = word.split_at(package_length(word));
            if has_packages && !package.is_empty() {
                add(package, theme::regular(BODY), colors(ui).quiet);
            }
            add(rest, theme::regular(BODY), if rest.starts_with('→') { colors(ui).quiet } else { color });
        }
        add(value, theme::regular(BODY), color);
        ui.painter().layout_job(job)
    };
    let last_arrow = names.rfind('→').unwrap_or(0);
    let shorter = names[..last_arrow].match_indices('→').map(|(at, _)| format!("… {}", &names[at..]));
    let mut galley = lay_out(names, true);
    for names in [names.to_owned()].into_iter().chain(shorter) {
        if galley.elided {
            galley = lay_out(&names, false);
        }
    }
    galley
}

/// A name that can be clicked, on one line. Its whole text is its tooltip if it had to be cut.
pub fn name_link(ui: &mut Ui, name: &str, width: f32) -> Response {
    let galley = name_line(ui, name, width, colors(ui).accent);
    let is_cut = galley.elided || galley.text().len() < name.len();
    let link = ui.link(galley);
    if is_cut { link.on_hover_text(safe(name)) } else { link }
}

/// A view's title, on one line.
pub fn title(ui: &mut Ui, title: &Sentence) {
    ui.add(egui::Label::new(RichText::new(safe(&title.text())).heading()).truncate());
}

/// A sentence that wraps, with its names set apart.
pub fn sentence(ui: &mut Ui, sentence: &Sentence, size: f32) {
    linked_sentence(ui, sentence, size, &mut |_, _| {});
}

/// As [`sentence`], and `link` is handed each link with its subject.
pub fn linked_sentence(ui: &mut Ui, sentence: &Sentence, size: f32, link: &mut dyn FnMut(&Response, Subject)) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing = egui::Vec2::ZERO;
        ui.spacing_mut().interact_size.y = size;
        ui.horizontal_wrapped(|ui| {
            for piece in &sentence.0 {
                let font = if piece.is_name { theme::strong(size) } else { theme::regular(size) };
                // Links leave out the package to keep the sentence short. A field still shows its class.
                let kept = piece.subject.map(|it| usize::from(matches!(it, Subject::Object(_))));
                let package =
                    kept.and_then(|dots| piece.text.rmatch_indices('.').nth(dots)).map_or(0, |(at, _)| at + 1);
                let words = RichText::new(safe(&piece.text[package..])).font(font).line_height(Some(size * 1.35));
                match piece.subject {
                    Some(subject) if package > 0 => link(&ui.link(words).on_hover_text(safe(&piece.text)), subject),
                    Some(subject) => link(&ui.link(words), subject),
                    None => _ = ui.label(words),
                }
            }
        });
    });
}
