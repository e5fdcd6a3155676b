//! Paths from roots, with the names that lead to a line of code.

use heapglass_heap::{ClassId, Frame, Link, ObjectId, RootKind};
use heapglass_report::Value::Count;

use super::collections::{Descent, Place};
use super::{Java, names};

/// One object on a path, and the reference that leads to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// The object.
    pub object: ObjectId,
    /// The object before it and how that refers to it; none at the root.
    pub from: Option<(ObjectId, Link)>,
    /// How many steps this one stands for: more than one along a linked list, where `object` is the last.
    pub times: u64,
    /// In a [folded](RootPath::folded) path, the object's place in the collection that comes before it.
    pub place: Option<Place>,
}

/// A path from a root to an object. It is empty if no surviving root reaches the object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RootPath {
    /// The root first.
    pub steps: Vec<Step>,
}

impl Java<'_> {
    /// The [best path](heapglass_heap::Heap::path_to_root) to an object.
    pub fn root_path(&self, object: ObjectId) -> RootPath {
        self.root_path_along(self.path_to_root(object))
    }

    /// A path that is given from its end back to its root.
    pub fn root_path_along(&self, backwards: impl Iterator<Item = ObjectId>) -> RootPath {
        let mut backwards = backwards.peekable();
        let mut steps = Vec::<Step>::new();
        while let Some(object) = backwards.next() {
            let from = backwards.peek().and_then(|&from| Some((from, self.link(from, object)?)));
            let same_field = |later: &Step| match (later.from, from) {
                (Some((_, later_link)), Some((_, link @ Link::Field(..)))) => later_link == link,
                _ => false,
            };
            match steps.last_mut().filter(|later| same_field(later)) {
                Some(later) => later.times += 1,
                None => steps.push(Step { object, from, times: 1, place: None }),
            }
        }
        steps.reverse();
        RootPath { steps }
    }

    /// The class that declares the field behind a link, and the field's name.
    pub fn linked_field(&self, link: Link) -> Option<(ClassId, &str)> {
        match link {
            Link::Field(class, index) | Link::Weak(class, index) => {
                Some((class, &self.classes()[class].fields.get(usize::from(index))?.name))
            }
            Link::Static(class, index) => Some((class, &self.classes()[class].statics.get(usize::from(index))?.name)),
            _ => None,
        }
    }

    /// The frame behind a link from a thread.
    pub fn linked_frame(&self, thread: ObjectId, link: Link) -> Option<&Frame> {
        let Link::Local(Some(depth)) = link else { return None };
        self.frames(self.thread(thread)?).nth(depth as usize)
    }

    /// A reference in words: `static Cache.entries`, `Order.lines`, `[3]`, `Demo.main() line 9`.
    pub fn link_text(&self, from: ObjectId, link: Link) -> String {
        let field = self
            .linked_field(link)
            .map(|(class, field)| format!("{}.{field}", names::simple(&self.classes()[class].name)));
        match link {
            Link::Field(..) => field.unwrap_or_default(),
            Link::Weak(..) => format!("{} (not strong)", field.unwrap_or_default()),
            Link::Static(..) => format!("static {}", field.unwrap_or_default()),
            Link::Element(index) => format!("[{index}]"),
            Link::Local(_) => self.linked_frame(from, link).map_or("its stack".to_owned(), Self::short_frame_text),
            Link::Class => "its class".to_owned(),
            Link::Superclass => "its superclass".to_owned(),
            Link::Loader => "its loader".to_owned(),
            Link::Signers => "its signers".to_owned(),
            Link::ProtectionDomain => "its protection domain".to_owned(),
        }
    }

    /// The kind of a reference, for programs.
    pub fn link_kind(link: Link) -> &'static str {
        match link {
            Link::Field(..) => "field",
            Link::Weak(..) => "weak",
            Link::Static(..) => "static",
            Link::Element(_) => "element",
            Link::Local(_) => "local",
            Link::Class => "class",
            Link::Superclass => "superclass",
            Link::Loader => "loader",
            Link::Signers => "signers",
            Link::ProtectionDomain => "protection-domain",
        }
    }

    /// Why a path may start at this object.
    pub fn root_text(&self, object: ObjectId) -> &'static str {
        if self.class_of(object).name.ends_with("ClassValue$ClassValueMap") {
            return "what a class keeps for ClassValue";
        }
        let kind = self.root_kinds(object).min_by_key(|&kind| kind != RootKind::Thread);
        Self::root_kind_text(kind.unwrap_or(RootKind::StickyClass))
    }

    /// What it means to be a root of this kind.
    pub fn root_kind_text(kind: RootKind) -> &'static str {
        match kind {
            RootKind::StickyClass => "a class that never unloads",
            RootKind::Thread => "a live thread",
            RootKind::JniGlobal => "held by the JVM or native code",
            RootKind::JniLocal | RootKind::NativeStack => "on a native stack",
            RootKind::JavaFrame => "on a thread's stack",
            RootKind::MonitorUsed | RootKind::JniMonitor | RootKind::ThreadBlock => "a monitor in use",
            RootKind::InternedString => "an interned string",
            RootKind::Finalizing => "waiting for its finalizer",
            RootKind::Debugger => "held by a debugger",
            RootKind::ReferenceCleanup | RootKind::VmInternal | RootKind::Unknown => "held by the JVM",
        }
    }
}

impl Step {
    /// The reference that leads here, in words; none at the root. `shows_values` allows a map's key among those.
    pub fn reference(&self, java: &Java<'_>, shows_values: bool) -> Option<String> {
        let (from, link) = self.from?;
        Some(match self.place {
            Some(place) if matches!(link, Link::Weak(..)) => place.text(java, shows_values) + " (not strong)",
            Some(place) => place.text(java, shows_values),
            None if self.times > 1 => format!("{} × {}", java.link_text(from, link), Count(self.times)),
            None => java.link_text(from, link),
        })
    }
}

impl RootPath {
    /// The path without the tables and nodes of the collections on it, unless it ends in one.
    pub fn folded(&self, java: &Java<'_>) -> Self {
        let mut steps = Vec::new();
        let mut descent: Option<Descent> = None;
        for (index, step) in self.steps.iter().enumerate() {
            let deeper = descent.and_then(|descent| descent.through(java, step.object));
            let is_weak = matches!(step.from, Some((_, Link::Weak(..))));
            if deeper.is_some() && !is_weak && index + 1 < self.steps.len() {
                descent = deeper;
                continue;
            }
            let place = match (descent, step.from) {
                (Some(descent), Some((part, link))) if deeper.is_none() => descent.place(java, part, link),
                _ => None,
            };
            steps.push(Step { place, ..*step });
            descent = Descent::from(java, step.object);
        }
        Self { steps }
    }

    /// The first steps, how many are left out after them if the path is very long, and the last steps.
    pub fn abridged(&self) -> (&[Step], Option<u64>, &[Step]) {
        const AT_EACH_END: usize = 25;
        match self.steps.len().saturating_sub(2 * AT_EACH_END) {
            ..=1 => (&self.steps, None, &[]),
            skipped => (&self.steps[..AT_EACH_END], Some(skipped as u64), &self.steps[AT_EACH_END + skipped..]),
        }
    }

    /// The steps behind the last class or thread on the path, and that object.
    pub fn after_origin(&self, java: &Java<'_>) -> Option<(ObjectId, &[Step])> {
        let leaves_origin = |step: &Step| {
            step.from.is_some_and(|(from, link)| matches!(link, Link::Static(..)) || java.thread(from).is_some())
        };
        let first = self.steps.iter().rposition(leaves_origin).unwrap_or(1);
        Some((self.steps.get(first - 1)?.object, &self.steps[first..]))
    }

    /// The path in one line, ending in words for its last object.
    pub fn leading_to(&self, java: &Java<'_>, end: &str) -> String {
        match (self.summary(java), &self.steps[..]) {
            (Some(summary), _) => format!("{summary} → {end}"),
            (None, [root]) if java.as_class(root.object).is_none() && java.thread(root.object).is_none() => {
                format!("{end} ({})", java.root_text(root.object))
            }
            (None, _) => end.to_owned(),
        }
    }

    /// The path in one line, up to its last object: `static Shop.INSTANCE → Shop.orders`. None for a root.
    ///
    /// It keeps the start and the application's fields, for those are what a reader can find and change.
    pub fn summary(&self, java: &Java<'_>) -> Option<String> {
        let (origin, steps) = self.after_origin(java)?;
        let links: Vec<(ObjectId, Link)> = steps.iter().filter_map(|step| step.from).collect();
        let (&(from, first), later) = links.split_first()?;
        let start = match first {
            Link::Static(..) => java.link_text(from, first),
            _ => format!("{}, {}", java.short_label(origin), java.link_text(from, first)),
        };
        let declarer = |link| java.linked_field(link).map(|(class, _)| class);
        let mut telling: Vec<_> =
            later.iter().filter(|(_, link)| declarer(*link).is_some_and(|class| java.is_application(class))).collect();
        if telling.is_empty()
            && let Some(last @ (_, link)) = later.last()
            && declarer(*link).is_none_or(|class| java.role(class).is_plain())
        {
            telling.push(last);
        }
        let skipped = telling.len().saturating_sub(2);
        let mut words = vec![start];
        if skipped > 0 {
            words.push("…".to_owned());
        }
        words.extend(telling[skipped..].iter().map(|&&(from, link)| java.link_text(from, link)));
        Some(words.join(" → "))
    }
}
