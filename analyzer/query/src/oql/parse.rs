//! The grammar of OQL.

use std::ops::Range;

use super::token::{Token, tokens};
use super::{Error, error};

/// How deep expressions and queries may lie in each other, and how many operators may follow each other.
const DEEPEST: usize = 100;
const KEYWORDS: [&str; 13] =
    ["select", "from", "where", "union", "as", "and", "or", "not", "like", "in", "implements", "objects", "distinct"];
/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 6] = [
    &["or", "||"],
    &["and", "&&"],
    &["=", "==", "!=", "<>", "is"],
    &["<=", ">=", "<", ">", "like", "in", "not", "implements"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// Selects joined by `UNION`.
pub type Query = Vec<Select>;

#[derive(Debug)]
pub struct Select {
    pub is_distinct: bool,
    pub is_retained_set: bool,
    /// Whether the items are flattened into a list of objects.
    pub gives_objects: bool,
    /// Each with its column's name; none for `*`.
    pub items: Vec<(Expression, String)>,
    pub from: From,
    pub filter: Option<Expression>,
}

#[derive(Debug)]
pub struct From {
    /// Whether classes stand for themselves, not for their instances.
    pub is_of_objects: bool,
    pub has_subclasses: bool,
    pub source: Source,
    pub alias: Option<String>,
    pub offset: usize,
}

#[derive(Debug)]
pub enum Source {
    Class(String),
    Pattern(String),
    Addresses(Vec<u64>),
    AllClasses,
    Expression(Box<Expression>),
}

#[derive(Debug)]
pub struct Expression {
    pub form: Form,
    pub offset: usize,
}

#[derive(Debug)]
pub enum Form {
    /// A number, a flag or null, as SQL spells it.
    Literal(String),
    Text(String),
    Character(char),
    /// With nothing before the dot, each of these is of the current object.
    Field(Option<Box<Expression>>, String),
    Attribute(Option<Box<Expression>>, String),
    Call(Option<Box<Expression>>, String, Vec<Expression>),
    Index(Box<Expression>, Box<Expression>),
    Binary(Box<Expression>, &'static str, Box<Expression>),
    Implements(Box<Expression>, String),
    Not(Box<Expression>),
    List(Vec<Expression>),
    Query(Query),
}

struct Parser<'text> {
    text: &'text str,
    tokens: Vec<(Token<'text>, Range<usize>)>,
    at: usize,
    depth: usize,
    /// The words that may be aliases, so that `FROM OBJECTS` can tell them from class names.
    aliases: Vec<&'text str>,
}

pub fn parse(text: &str) -> Result<Query, Error> {
    let tokens = tokens(text)?;
    let aliases = tokens.array_windows().filter_map(|[(before, _), (word, _)]| match (before, word) {
        (Token::Word(keyword), _) if is_keyword(keyword) || keyword.eq_ignore_ascii_case("instanceof") => None,
        (Token::Word(_) | Token::Text(_) | Token::Whole(..) | Token::Sign(")" | "]"), Token::Word(alias)) => {
            Some(*alias)
        }
        _ => None,
    });
    let mut parser = Parser { text, aliases: aliases.collect(), tokens, at: 0, depth: 0 };
    let query = parser.query()?;
    parser.take(";");
    if parser.peek().is_some() { Err(parser.expected("the end of the query")) } else { Ok(query) }
}

fn is_keyword(word: &str) -> bool {
    KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
}

impl<'text> Parser<'text> {
    fn peek(&self) -> Option<&Token<'text>> {
        self.tokens.get(self.at).map(|(token, _)| token)
    }

    fn offset(&self) -> usize {
        self.tokens.get(self.at).map_or(self.text.trim_end().len(), |(_, range)| range.start)
    }

    fn is_at(&self, ahead: usize, wanted: &str) -> bool {
        matches!(self.tokens.get(self.at + ahead), Some((Token::Word(text) | Token::Sign(text), _)) if text.eq_ignore_ascii_case(wanted))
    }

    fn take(&mut self, wanted: &str) -> bool {
        let is_there = self.is_at(0, wanted);
        if is_there {
            self.at += 1;
        }
        is_there
    }

    fn expected(&self, what: &str) -> Error {
        error(format!("expected {what}"), self.offset()).of_syntax(true)
    }

    fn demand(&mut self, wanted: &str) -> Result<(), Error> {
        if self.take(wanted) { Ok(()) } else { Err(self.expected(&format!("`{}`", wanted.to_uppercase()))) }
    }

    fn word(&mut self, what: &str) -> Result<String, Error> {
        let Some(&Token::Word(word)) = self.peek() else { return Err(self.expected(what)) };
        self.at += 1;
        Ok(word.to_owned())
    }

    fn address(&mut self) -> Result<u64, Error> {
        let Some(&Token::Whole(address)) = self.peek() else { return Err(self.expected("an address")) };
        self.at += 1;
        Ok(address)
    }

    fn deepen(&mut self) -> Result<(), Error> {
        self.depth += 1;
        if self.depth > DEEPEST {
            Err(error(format!("the query is nested over {DEEPEST} deep"), self.offset()).of_syntax(true))
        } else {
            Ok(())
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let depth = self.depth;
        let parsed = self.deepen().and_then(|()| parse(self));
        self.depth = depth;
        parsed
    }

    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let mut items = vec![item(self)?];
        while self.take(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn query(&mut self) -> Result<Query, Error> {
        let mut selects = vec![self.nested(Self::select)?];
        while self.take("union") {
            let is_enclosed = self.take("(");
            selects.extend(self.nested(Self::query)?);
            if is_enclosed {
                self.demand(")")?;
            }
        }
        Ok(selects)
    }

    fn select(&mut self) -> Result<Select, Error> {
        self.demand("select")?;
        let is_distinct = self.take("distinct");
        let is_retained_set = self.take("as");
        if is_retained_set {
            self.demand("retained")?;
            self.demand("set")?;
        }
        let gives_objects = self.take("objects");
        let items = if self.take("*") { Vec::new() } else { self.separated(Self::item)? };
        self.demand("from")?;
        let from = self.from()?;
        let filter = if self.take("where") { Some(self.expression()?) } else { None };
        Ok(Select { is_distinct, is_retained_set, gives_objects, items, from, filter })
    }

    fn item(&mut self) -> Result<(Expression, String), Error> {
        let start = self.offset();
        let expression = self.expression()?;
        let (_, last_token) = &self.tokens[self.at - 1];
        let spelled = self.text[start..last_token.end].to_owned();
        let name = match (self.take("as"), self.peek().cloned()) {
            (false, _) => spelled,
            (true, Some(Token::Text(name))) => {
                self.at += 1;
                name
            }
            (true, _) => self.word("a name for the column")?,
        };
        Ok((expression, name))
    }

    fn from(&mut self) -> Result<From, Error> {
        let is_of_objects = self.take("objects");
        let mut has_subclasses = self.take("instanceof");
        let offset = self.offset();
        let source = match self.peek().cloned() {
            Some(Token::Text(pattern)) => {
                self.at += 1;
                Source::Pattern(pattern)
            }
            Some(Token::Whole(..)) => Source::Addresses(self.separated(Self::address)?),
            Some(Token::Sign("${")) => self.snapshot(&mut has_subclasses)?,
            Some(Token::Word(word)) if !(self.is_at(1, "(") || is_of_objects && self.aliases.contains(&word)) => {
                Source::Class(self.class_name()?)
            }
            _ => Source::Expression(Box::new(self.nested(Self::postfix)?)),
        };
        let has_alias = matches!(self.peek(), Some(Token::Word(word)) if !is_keyword(word));
        let alias = if has_alias { Some(self.word("an alias")?) } else { None };
        Ok(From { is_of_objects, has_subclasses, source, alias, offset })
    }

    /// Parses `${snapshot}.…`. Only its two methods that give classes are supported.
    fn snapshot(&mut self, has_subclasses: &mut bool) -> Result<Source, Error> {
        let offset = self.offset();
        let unknown =
            || error("of `${snapshot}`, only getClasses() and getClassesByName(name, flag) are supported", offset);
        for part in ["${", "snapshot", "}", "."] {
            if !self.take(part) {
                return Err(unknown());
            }
        }
        match (&*self.word("a method")?, &self.arguments()?[..]) {
            ("getClasses", []) => Ok(Source::AllClasses),
            (
                "getClassesByName",
                [Expression { form: Form::Text(name), .. }, Expression { form: Form::Literal(flag), .. }],
            ) => {
                *has_subclasses |= flag == "1";
                Ok(Source::Class(name.clone()))
            }
            _ => Err(unknown()),
        }
    }

    fn class_name(&mut self) -> Result<String, Error> {
        let mut name = self.word("a class")?;
        while self.take(".") {
            name = format!("{name}.{}", self.word("the rest of the class's name")?);
        }
        while self.take("[") {
            self.demand("]")?;
            name += "[]";
        }
        Ok(name)
    }

    fn expression(&mut self) -> Result<Expression, Error> {
        self.nested(|parser| parser.binary(0))
    }

    fn binary(&mut self, level: usize) -> Result<Expression, Error> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let depth = self.depth;
        let offset = self.offset();
        if level == 2 && self.take("not") {
            return Ok(Expression { form: Form::Not(Box::new(self.nested(|parser| parser.binary(level))?)), offset });
        }
        let mut left = self.binary(level + 1)?;
        while let Some(&taken) = operators.iter().find(|operator| self.take(operator)) {
            self.deepen()?;

            let operator = match taken {
                "not" => ["like", "in"]
                    .into_iter()
                    .find(|operator| self.take(operator))
                    .ok_or_else(|| self.expected("`LIKE` or `IN`"))?,
                "is" if self.take("not") => "!=",
                "is" => "=",
                other => other,
            };
            let form = match operator {
                "implements" => Form::Implements(Box::new(left), self.class_name()?),
                _ => Form::Binary(Box::new(left), operator, Box::new(self.binary(level + 1)?)),
            };
            left = Expression { form, offset };
            if taken == "not" {
                left = Expression { form: Form::Not(Box::new(left)), offset };
            }
        }
        self.depth = depth;
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression, Error> {
        let offset = self.offset();
        let Some(sign) = ["-", "+"].into_iter().find(|sign| self.take(sign)) else { return self.nested(Self::postfix) };
        let zero = Expression { form: Form::Literal("0".to_owned()), offset };
        Ok(Expression { form: Form::Binary(Box::new(zero), sign, Box::new(self.nested(Self::unary)?)), offset })
    }

    fn postfix(&mut self) -> Result<Expression, Error> {
        let mut expression = self.primary()?;
        loop {
            if self.take(".") {
                self.deepen()?;
                expression = self.member(Some(Box::new(expression)))?;
            } else if self.take("[") {
                let offset = self.offset();
                self.deepen()?;
                let index = self.expression()?;
                if self.is_at(0, ":") {
                    return Err(error("ranges of an array are not supported", self.offset()));
                }
                self.demand("]")?;
                expression = Expression { form: Form::Index(Box::new(expression), Box::new(index)), offset };
            } else {
                return Ok(expression);
            }
        }
    }

    fn member(&mut self, of: Option<Box<Expression>>) -> Result<Expression, Error> {
        let offset = self.offset();
        let is_attribute = self.take("@");
        let name = self.word("a name")?;
        let form = match (self.is_at(0, "("), is_attribute) {
            (true, _) => Form::Call(of, name, self.arguments()?),
            (false, true) => Form::Attribute(of, name),
            (false, false) => Form::Field(of, name),
        };
        Ok(Expression { form, offset })
    }

    fn arguments(&mut self) -> Result<Vec<Expression>, Error> {
        self.demand("(")?;
        let arguments = if self.is_at(0, ")") { Vec::new() } else { self.separated(Self::argument)? };
        self.demand(")")?;
        Ok(arguments)
    }

    fn argument(&mut self) -> Result<Expression, Error> {
        let offset = self.offset();
        if self.is_at(0, "select") {
            self.nested(Self::query).map(|query| Expression { form: Form::Query(query), offset })
        } else {
            self.expression()
        }
    }

    fn primary(&mut self) -> Result<Expression, Error> {
        let offset = self.offset();
        let literal = |sql: &str| Form::Literal(sql.to_owned());
        let form = match self.peek().cloned() {
            Some(Token::Sign("(")) => {
                let mut items = self.arguments()?;
                return Ok(if items.len() == 1 {
                    items.remove(0)
                } else {
                    Expression { form: Form::List(items), offset }
                });
            }
            Some(Token::Sign("${")) => return Err(error("`${snapshot}` is supported only after FROM", offset)),
            Some(Token::Whole(number)) => Form::Literal((number as i64).to_string()),
            Some(Token::Real(number)) => Form::Literal(format!("{:?}", number.min(f64::MAX))),
            Some(Token::Character(text)) if text.chars().count() == 1 => {
                Form::Character(text.chars().next().unwrap_or_default())
            }
            Some(Token::Text(text) | Token::Character(text)) => Form::Text(text),
            _ if self.is_at(0, "null") => literal("NULL"),
            _ if self.is_at(0, "true") => literal("1"),
            _ if self.is_at(0, "false") => literal("0"),
            Some(Token::Sign("@")) => return self.member(None),
            Some(Token::Word(word)) if !is_keyword(word) => return self.member(None),
            _ => return Err(self.expected("a value")),
        };
        self.at += 1;
        Ok(Expression { form, offset })
    }
}
