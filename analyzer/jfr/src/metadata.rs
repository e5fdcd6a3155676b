//! The types of a chunk's events and constants. They come as a tree of elements with attributes, like XML.

use rustc_hash::FxHashMap;

use crate::input::{Input, Text};

/// The JDK's tree is five deep.
const DEEPEST: usize = 16;

/// How a value of a type is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Number,
    /// So many bytes as they are.
    Fixed(usize),
    Text,
    /// Its fields, one after the other.
    Fields,
}

#[derive(Clone, Debug)]
pub(crate) struct Type {
    pub name: String,
    pub form: Form,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    pub type_id: u64,
    /// Whether the value is a key into its type's pool.
    pub is_pooled: bool,
    pub is_array: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Types(pub FxHashMap<u64, Type>);

struct Element<'a> {
    name: &'a str,
    attributes: Vec<(&'a str, &'a str)>,
    children: Vec<Self>,
}

impl Types {
    /// Reads the event that has them, from behind its type.
    pub fn parse(mut input: Input<'_>) -> Option<Self> {
        // Its time, its duration and its number.
        for _ in 0..3 {
            input.number()?;
        }
        let mut texts = Vec::new();
        for _ in 0..input.count()? {
            texts.push(if let Text::Given(text) = input.text()? { text } else { String::new() });
        }
        let root = Element::parse(&mut input, &texts, 0)?;
        let classes = root.named("metadata").flat_map(|metadata| metadata.named("class"));
        classes.map(|class| Some((class.number("id")?, class.as_type()?))).collect::<Option<_>>().map(Self)
    }
}

impl<'a> Element<'a> {
    fn parse(input: &mut Input<'_>, texts: &'a [String], depth: usize) -> Option<Self> {
        let text = |input: &mut Input<'_>| texts.get(usize::try_from(input.number()?).ok()?).map(String::as_str);
        let name = text(input).filter(|_| depth < DEEPEST)?;
        let attributes = (0..input.count()?).map(|_| Some((text(input)?, text(input)?))).collect::<Option<_>>()?;
        let children = (0..input.count()?).map(|_| Self::parse(input, texts, depth + 1)).collect::<Option<_>>()?;
        Some(Self { name, attributes, children })
    }

    fn named(&self, name: &'static str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    fn attribute(&self, name: &str) -> Option<&'a str> {
        self.attributes.iter().find(|(key, _)| *key == name).map(|&(_, value)| value)
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.attribute(name)?.parse().ok()
    }

    /// No name is longer in a sound file, and a damaged one could use one long text for all.
    fn own_name(&self) -> Option<String> {
        Some(self.attribute("name")?.chars().take(200).collect())
    }

    fn as_type(&self) -> Option<Type> {
        let name = self.own_name()?;
        let form = match name.as_str() {
            "char" | "short" | "int" | "long" => Form::Number,
            "boolean" | "byte" => Form::Fixed(1),
            "float" => Form::Fixed(4),
            "double" => Form::Fixed(8),
            "java.lang.String" => Form::Text,
            _ => Form::Fields,
        };
        let fields = self.named("field").map(|field| {
            Some(Field {
                name: field.own_name()?,
                type_id: field.number("class")?,
                is_pooled: field.attribute("constantPool") == Some("true"),
                is_array: field.number("dimension") > Some(0),
            })
        });
        Some(Type { name, form, fields: fields.collect::<Option<_>>()? })
    }
}
