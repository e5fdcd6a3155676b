//! A value in a chunk, which is decoded only as far as it is asked for.

use rustc_hash::FxHashMap;

use crate::input::{Input, Text};
use crate::metadata::{Field, Form, Type, Types};

/// The JDK's types nest three deep, unless through a pool.
const DEEPEST: usize = 16;

/// What is needed to decode a chunk's values.
pub(crate) struct Context<'a> {
    pub types: &'a Types,
    /// Where each constant starts, by its type and key.
    pub constants: FxHashMap<(u64, u64), Input<'a>>,
}

/// An event, a constant, or a field of one.
#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    context: &'a Context<'a>,
    type_id: u64,
    input: Input<'a>,
}

impl Types {
    /// Reads past a value.
    pub fn skip(&self, type_id: u64, input: &mut Input<'_>, depth: usize) -> Option<()> {
        let of_value = self.0.get(&type_id)?;
        match of_value.form {
            Form::Number => input.number().map(drop),
            Form::Fixed(bytes) => input.take(bytes).map(drop),
            Form::Text => input.text().map(drop),
            // Values of no bytes could be repeated without end.
            Form::Fields if of_value.fields.is_empty() || depth == DEEPEST => None,
            Form::Fields => of_value.fields.iter().try_for_each(|field| self.skip_field(field, input, depth + 1)),
        }
    }

    fn skip_field(&self, field: &Field, input: &mut Input<'_>, depth: usize) -> Option<()> {
        let count = if field.is_array { input.count()? } else { 1 };
        (0..count).try_for_each(|_| self.skip_element(field, input, depth))
    }

    fn skip_element(&self, field: &Field, input: &mut Input<'_>, depth: usize) -> Option<()> {
        if field.is_pooled { input.number().map(drop) } else { self.skip(field.type_id, input, depth) }
    }
}

impl<'a> Value<'a> {
    pub fn new(context: &'a Context<'a>, type_id: u64, input: Input<'a>) -> Self {
        Self { context, type_id, input }
    }

    fn own_type(self) -> Option<&'a Type> {
        self.context.types.0.get(&self.type_id)
    }

    pub fn type_name(self) -> &'a str {
        self.own_type().map_or("", |own| &own.name)
    }

    /// What tells it from all other values of its chunk.
    pub fn identity(self) -> usize {
        self.input.rest.as_ptr().addr()
    }

    fn find(self, name: &str) -> Option<(&'a Field, Input<'a>)> {
        let mut input = self.input;
        for field in &self.own_type()?.fields {
            if field.name == name {
                return Some((field, input));
            }
            self.context.types.skip_field(field, &mut input, 0)?;
        }
        None
    }

    fn element(self, field: &Field, mut input: Input<'a>) -> Option<Self> {
        if field.is_pooled {
            input = *self.context.constants.get(&(field.type_id, input.number()?))?;
        }
        Some(Self { type_id: field.type_id, input, ..self })
    }

    /// A field. None if there is none of this name, or it is null.
    pub fn get(self, name: &str) -> Option<Self> {
        let (field, input) = self.find(name)?;
        self.element(field, input)
    }

    /// The elements of a field that is an array.
    pub fn elements(self, name: &str) -> impl Iterator<Item = Self> {
        let mut found = self.find(name).filter(|(field, _)| field.is_array);
        let count = found.as_mut().and_then(|(_, input)| input.count()).unwrap_or(0);
        (0..count).map_while(move |_| {
            let (field, input) = found.as_mut()?;
            let element = self.element(field, *input);
            self.context.types.skip_element(field, input, 0).and(element)
        })
    }

    /// A field that is a whole number. A negative `int` has its 32 bits.
    pub fn number(self, name: &str) -> Option<u64> {
        let mut value = self.get(name)?;
        (value.own_type()?.form == Form::Number).then(|| value.input.number())?
    }

    /// A field that is a text, or a constant that has only a text, as a symbol or a cause has.
    pub fn text(self, name: &str) -> Option<String> {
        let mut value = self.get(name)?;
        if let [only] = &value.own_type()?.fields[..] {
            value = value.element(only, value.input)?;
        }
        let text = (value.own_type()?.form == Form::Text).then(|| value.input.text())??;
        let text = match text {
            Text::Pooled(key) => self.context.constants.get(&(value.type_id, key)).copied()?.text()?,
            other => other,
        };
        if let Text::Given(text) = text { Some(text) } else { None }
    }

    /// A field that is a class, by its name as in Java source.
    pub fn class_name(self, name: &str) -> Option<String> {
        Some(heapglass_hprof::names::to_source(&self.get(name)?.text("name")?))
    }
}
