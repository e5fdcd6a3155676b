//! What all of a program's code does with one field.

use heapglass_classfile::{Instruction, Member, Type, flags};

use crate::flow::{Fact, Flow, NoSources};
use crate::program::{Method, MethodId};
use crate::reference::Reference;
use crate::size_test::{Bound, size_test};
use crate::trace::{Act, Reach, Trace, Use};
use crate::verbs::Verb;
use crate::{Error, Line, Program};

/// A helper of a helper of an initialiser is followed back so far.
const DEEPEST: usize = 4;
const POST_CONSTRUCT: [&str; 2] = ["Ljavax/annotation/PostConstruct;", "Ljakarta/annotation/PostConstruct;"];

/// A bound that the code keeps.
#[derive(Clone, Debug)]
pub struct Limit {
    /// What it compares.
    pub bound: Bound,
    /// The line that removes, or that adds only below the bound.
    pub line: Line,
    /// Whether each method that adds has the test too.
    pub is_on_every_add: bool,
}

/// The uses of a field, and of the collections within its value.
#[derive(Clone, Debug, Default)]
pub struct Uses {
    /// The lines that add, the likeliest first, and then those that remove.
    pub lines: Vec<Line>,
    /// Those of them that add to a collection within the value, as to one of a map's lists.
    pub lines_within: Vec<Line>,
    /// The lines that add only while its class or its owner is being made.
    pub initial_lines: Vec<Line>,
    /// Where the value goes to code that cannot be seen, or comes from there. The flags below are then false.
    pub escape: Option<Line>,
    /// Whether only its class's initialiser or its owner's constructor adds or assigns.
    pub is_filled_once: bool,
    /// Whether code other than those adds, and none removes.
    pub only_grows: bool,
    /// Whether it is an array that no later code replaces, and whose elements are no collections that grow.
    pub is_fixed_array: bool,
    /// A bound that the code keeps.
    pub limit: Option<Limit>,
}

/// What a subclass of `LinkedHashMap` does in `removeEldestEntry`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Eviction {
    /// It always returns false, or there is no such method.
    Never,
    /// It may return true, after this test if one was recognised.
    After(Option<Bound>, Line),
}

impl Program<'_> {
    /// The uses of a field. None if the class path has no such field.
    pub fn uses(&self, class: &str, field: &str) -> Result<Option<Uses>, Error> {
        let Some(class) = self.class(class)? else { return Ok(None) };
        let Some(field) = class.fields.iter().find(|other| &*other.name == field) else { return Ok(None) };
        let Trace { uses, bounded_calls, .. } = Trace::of(self, &class, field)?;
        let mut later = Vec::new();
        let mut initial = Vec::new();
        for each in uses {
            let is_initial = !each.is_deferred
                && self.is_initialiser(&each.origin, &class.name, field, !each.is_of_other_object, DEEPEST)?;
            if is_initial { &mut initial } else { &mut later }.push(each);
        }
        let with = |uses: &'_ [Use], acts: &[Act]| -> Vec<Use> {
            acts.iter().flat_map(|act| uses.iter().filter(move |each| each.act == *act)).cloned().collect()
        };
        let adding = with(&later, &[Act::Adds, Act::Stores, Act::MayAdd]);
        let removing = with(&later, &[Act::Removes, Act::Replaces, Act::MayRemove]);
        let escape = later.iter().chain(&initial).find(|each| each.act == Act::Escapes).map(|each| each.line.clone());
        let is_assigned_later = later.iter().any(|each| each.act == Act::Replaces);
        let is_seen = escape.is_none();

        let limit = limit(&adding, &removing, &bounded_calls);
        let mut lines: Vec<Line> = adding.iter().map(|each| each.line.clone()).collect();
        // A method that is named for taking out may well put back what was there before.
        lines.sort_by_key(|line| Verb::of(line.method.rsplit('.').next().unwrap_or_default()) == Verb::Removes);
        lines.extend(removing.iter().filter(|each| each.act != Act::MayRemove).map(|each| each.line.clone()));
        let initial_lines = with(&initial, &[Act::Adds, Act::Stores]).into_iter().map(|each| each.line).collect();
        let lines_within: Vec<Line> =
            adding.iter().filter(|each| each.reach == Reach::Within).map(|each| each.line.clone()).collect();
        // Where the entries are collections, putting a new one in may be how an old one is emptied.
        let may_replace_within = !lines_within.is_empty() && adding.iter().any(|each| each.reach == Reach::Key);
        let is_array = field.descriptor.starts_with('[');
        Ok(Some(Uses {
            lines,
            lines_within,
            initial_lines,
            escape,
            is_filled_once: is_seen && adding.is_empty() && !is_assigned_later,
            only_grows: is_seen
                && removing.is_empty()
                && !may_replace_within
                && !adding.is_empty()
                && adding.iter().all(|each| each.act == Act::Adds),
            is_fixed_array: is_seen
                && is_array
                && !is_assigned_later
                && adding.iter().all(|each| each.act == Act::Stores),
            limit,
        }))
    }

    /// Whether a method runs only while the field's owner is being made. `is_on_owner` says if it runs on that owner.
    fn is_initialiser(
        &self,
        method: &Method,
        class: &str,
        field: &Member,
        is_on_owner: bool,
        depth: usize,
    ) -> Result<bool, Error> {
        let member = method.member();
        // A constructor that adds to its parent does so for each child.
        let is_of_class = is_on_owner && self.is_subtype(&method.class.name, class)?;
        let is_post_construct =
            || POST_CONSTRUCT.iter().any(|name| member.attributes.has_annotation(name, &method.class.pool));
        match &*member.name {
            "<clinit>" => return Ok(true),
            // A constructor that adds to a static field does so for each object.
            "<init>" => return Ok(is_of_class && !field.is(flags::STATIC)),
            _ if is_of_class && is_post_construct() => return Ok(true),
            _ if depth == 0 => return Ok(false),
            _ => {}
        }
        let mut is_called = false;
        for callers in self.methods_naming(&method.class, member)? {
            for caller in callers?.iter().filter(|caller| caller.id() != method.id()) {
                let is_on_owner = is_on_owner && !calls_on_other_object(caller, member);
                if is_kept_for_later(caller, member)
                    || !self.is_initialiser(caller, class, field, is_on_owner, depth - 1)?
                {
                    return Ok(false);
                }
                is_called = true;
            }
        }
        Ok(is_called)
    }

    /// What the nearest `removeEldestEntry` of a subclass of `LinkedHashMap` does. None if the class is missing.
    pub fn eviction(&self, class: &str) -> Result<Option<Eviction>, Error> {
        if !self.has(class)? {
            return Ok(None);
        }
        let call = Reference { class, name: "removeEldestEntry", descriptor: "(Ljava/util/Map$Entry;)Z" };
        let Some(method) = self.resolve(call)? else { return Ok(Some(Eviction::Never)) };
        let flow = Flow::of(&method, &NoSources, Some((0, Fact::Held)));
        let indexes = 0..flow.body.instructions.len();
        let is_return = |&index: &usize| flow.body.instructions[index] == Instruction::Return(Some(Type::Int));
        let gives_false = |index| flow.operands(index, 1).is_none_or(|value| value == [Fact::Number(0)]);
        let removes_itself = flow
            .body
            .instructions
            .iter()
            .any(|step| method.named_by(step).is_some_and(|it| it.name.starts_with("remove")));
        if indexes.clone().filter(is_return).all(gives_false) && !removes_itself {
            return Ok(Some(Eviction::Never));
        }
        let bound = indexes.into_iter().find_map(|index| size_test(&method, &flow, index));
        Ok(Some(Eviction::After(bound, method.line(crate::Role::Removes, 0))))
    }
}

/// A removal behind a test of the size, or failing that, a test before every add.
fn limit(adding: &[Use], removing: &[Use], bounded_calls: &[(String, Bound, MethodId)]) -> Option<Limit> {
    for each in removing {
        let by_caller = bounded_calls.iter().find(|(name, ..)| **name == *each.method.member().name);
        let tested = each.bound.as_ref().map(|bound| (bound, each.method.id()));
        let Some((bound, testing_method)) = tested.or(by_caller.map(|(_, bound, caller)| (bound, caller.clone())))
        else {
            continue;
        };
        let is_on_every_add =
            adding.iter().all(|add| add.method.id() == testing_method || add.origin.id() == each.origin.id());
        return Some(Limit { bound: bound.clone(), line: each.line.clone(), is_on_every_add });
    }
    let first = adding.first().filter(|_| adding.iter().all(|each| each.bound.is_some()))?;
    let bound = first.bound.clone().filter(|bound| *bound != Bound::Total)?;
    Some(Limit { bound, line: first.line.clone(), is_on_every_add: false })
}

fn calls_on_other_object(caller: &Method, member: &Member) -> bool {
    let flow = Flow::of(caller, &NoSources, None);
    let is_of_member =
        |index: &usize| caller.named_by(&flow.body.instructions[*index]).is_some_and(|it| it.name == &*member.name);
    (0..flow.body.instructions.len()).filter(is_of_member).any(|index| flow.is_on_other_object(caller, index))
}

/// Whether a caller keeps a lambda or a reference of a method for later.
fn is_kept_for_later(caller: &Method, member: &Member) -> bool {
    let body = caller.body();
    let is_of_member =
        |index: &usize| caller.named_by(&body.instructions[*index]).is_some_and(|it| it.name == &*member.name);
    (0..body.instructions.len()).filter(is_of_member).any(|index| caller.keeps_function(&body, index))
}
