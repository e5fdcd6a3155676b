//! The verifier's types, and how they fit and merge.

use rustc_hash::FxHashMap;

use super::Frame;
use crate::{Error, Name, Result, Type, descriptor, require};

/// What a verifier needs to know of other classes, as the loader of the class in hand sees them.
///
/// Each question may load classes. `None` means that this failed.
pub trait Hierarchy {
    /// Whether a class is an interface.
    fn is_interface(&self, class: &str) -> Option<bool>;
    /// Whether a class is another, or extends it.
    fn extends(&self, class: &str, superclass: &str) -> Option<bool>;
    /// The nearest class that two both extend.
    fn common_superclass(&self, one: &str, other: &str) -> Option<Name>;
    /// Whether the class in hand declares a field.
    fn declares_field(&self, name: &str, descriptor: &str) -> bool;
    /// Whether `class` is a superclass of the one in hand, and its member is a protected one from another package.
    fn is_protected_elsewhere(&self, class: &str, name: &str, descriptor: &str) -> bool;
}

/// What a slot of a frame holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the specification's own names")]
pub enum Slot {
    /// Nothing that may be used.
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The second slot of a long or a double.
    Half,
    Null,
    /// A reference, by the number that its class's name has within one analysis.
    Class(u32),
    /// What the `new` at this index made, before its constructor is called.
    Unready(u32),
    /// The same for a constructor's own object.
    UnreadyThis,
}

pub(super) const OBJECT: Slot = Slot::Class(0);
pub(super) const THROWABLE: Slot = Slot::Class(1);

impl Slot {
    /// Whether the collector must follow it.
    pub fn is_reference(self) -> bool {
        matches!(self, Self::Null | Self::Class(_) | Self::Unready(_) | Self::UnreadyThis)
    }

    pub(super) fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    pub(super) fn of(ty: Type) -> Self {
        match ty {
            Type::Long => Self::Long,
            Type::Float => Self::Float,
            Type::Double => Self::Double,
            Type::Object => OBJECT,
            _ => Self::Int,
        }
    }

    pub(super) fn push_to(self, slots: &mut Vec<Self>) {
        slots.push(self);
        slots.extend(self.is_wide().then_some(Self::Half));
    }
}

pub(super) struct Types<'a> {
    /// With none, every reference is [`OBJECT`].
    pub hierarchy: Option<&'a dyn Hierarchy>,
    names: Vec<Name>,
    numbers: FxHashMap<Name, u32>,
}

impl<'a> Types<'a> {
    pub fn new(hierarchy: Option<&'a dyn Hierarchy>) -> Self {
        let mut types = Self { hierarchy, names: Vec::new(), numbers: FxHashMap::default() };
        ["java/lang/Object", "java/lang/Throwable"].into_iter().for_each(|name| _ = types.class(name));
        types
    }

    pub fn class(&mut self, name: &str) -> Slot {
        if self.hierarchy.is_none() {
            return OBJECT;
        }
        Slot::Class(self.numbers.get(name).copied().unwrap_or_else(|| {
            let (name, number) = (Name::from(name), self.names.len() as u32);
            self.names.push(name.clone());
            self.numbers.insert(name, number);
            number
        }))
    }

    /// A reference, as far as this analysis tells them apart.
    pub fn known(&self, reference: Slot) -> Slot {
        if self.hierarchy.is_some() { reference } else { OBJECT }
    }

    pub fn name(&self, slot: Slot) -> Option<Name> {
        if let Slot::Class(number) = slot { self.names.get(number as usize).cloned() } else { None }
    }

    pub fn of_descriptor(&mut self, descriptor: &str) -> Slot {
        match descriptor::class_name(descriptor) {
            Some(name) => self.class(name),
            None => descriptor::type_of(descriptor).map_or(Slot::Top, Slot::of),
        }
    }

    /// Whether a value may go where another type is wanted.
    pub fn fits(&self, value: Slot, wanted: Slot) -> Result<bool> {
        match (value, wanted, self.hierarchy) {
            _ if value == wanted => Ok(true),
            (_, Slot::Top, _) | (Slot::Null, Slot::Class(_), _) | (Slot::Class(_), Slot::Class(_), None) => Ok(true),
            (Slot::Class(value), Slot::Class(wanted), Some(hierarchy)) => {
                class_fits(&self.names[value as usize], &self.names[wanted as usize], hierarchy)
                    .ok_or(Error::Unloadable)
            }
            _ => Ok(false),
        }
    }

    pub fn frame_fits(&self, frame: &Frame, wanted: &Frame) -> Result<bool> {
        let mut fits = frame.stack.len() == wanted.stack.len() && (wanted.is_this_unready || !frame.is_this_unready);
        for (&value, &wanted) in frame.locals.iter().chain(&frame.stack).zip(wanted.locals.iter().chain(&wanted.stack))
        {
            fits = fits && self.fits(value, wanted)?;
        }
        Ok(fits)
    }

    fn merge(&mut self, one: Slot, other: Slot) -> Result<Slot> {
        Ok(match (one, other, self.hierarchy) {
            _ if one == other => one,
            (Slot::Null, class @ Slot::Class(_), _) | (class @ Slot::Class(_), Slot::Null, _) => class,
            (Slot::Class(one), Slot::Class(other), Some(hierarchy)) => {
                let common = common_class(&self.names[one as usize], &self.names[other as usize], hierarchy);
                self.class(&common.ok_or(Error::Unloadable)?)
            }
            _ => Slot::Top,
        })
    }

    /// Widens `known` to take `frame` too, and says whether that changed it.
    pub fn merge_frames(&mut self, known: &mut Frame, frame: &Frame) -> Result<bool> {
        require!(known.stack.len() == frame.stack.len(), Verify, "Inconsistent stack height");
        let mut has_changed = frame.is_this_unready && !std::mem::replace(&mut known.is_this_unready, true);
        for (known, &other) in
            known.locals.iter_mut().chain(&mut known.stack).zip(frame.locals.iter().chain(&frame.stack))
        {
            let merged = self.merge(*known, other)?;
            has_changed |= std::mem::replace(known, merged) != merged;
        }
        Ok(has_changed)
    }
}

/// The class of an array's elements, unless those are primitive.
pub(super) fn component(array: &str) -> Option<&str> {
    descriptor::class_name(array.strip_prefix('[')?)
}

/// Any class fits any interface: that is checked when one of its methods is called.
fn class_fits(value: &str, wanted: &str, hierarchy: &dyn Hierarchy) -> Option<bool> {
    match (component(value), component(wanted)) {
        _ if value == wanted || wanted == "java/lang/Object" => Some(true),
        (Some(value), Some(wanted)) => class_fits(value, wanted, hierarchy),
        _ if wanted.starts_with('[') => Some(false),
        _ if value.starts_with('[') => Some(matches!(wanted, "java/lang/Cloneable" | "java/io/Serializable")),
        _ => Some(hierarchy.is_interface(wanted)? || hierarchy.extends(value, wanted)?),
    }
}

fn common_class(one: &str, other: &str, hierarchy: &dyn Hierarchy) -> Option<Name> {
    match (component(one), component(other)) {
        _ if one == other => Some(one.into()),
        (Some(one), Some(other)) => Some(descriptor::array_of(&common_class(one, other, hierarchy)?).into()),
        _ if [one, other].iter().any(|it| it.starts_with('[') || *it == "java/lang/Object") => {
            Some("java/lang/Object".into())
        }
        _ => hierarchy.common_superclass(one, other),
    }
}
