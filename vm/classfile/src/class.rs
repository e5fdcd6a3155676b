//! A class file as a whole, and the checks of its format.

use rustc_hash::FxHashSet;

use crate::reader::Reader;
use crate::{
    Attributes, Bootstrap, Bytes, Constant, Error, Name, Pool, Result, Slots, Type, descriptor, flags, require,
};

const OLDEST_VERSION: u16 = 45;

/// A class or an interface.
#[derive(Clone, Debug, Default)]
pub struct ClassFile {
    /// The major version.
    pub version: u16,
    /// The constants.
    pub pool: Pool,
    /// Its [`flags`].
    pub flags: u16,
    /// Its name.
    pub name: Name,
    /// None only for `Object`.
    pub superclass: Option<Name>,
    /// The interfaces that it names.
    pub interfaces: Vec<Name>,
    /// Its own fields.
    pub fields: Vec<Member>,
    /// Its own methods.
    pub methods: Vec<Member>,
    /// Its bootstrap methods.
    pub bootstraps: Vec<Bootstrap>,
    /// All else.
    pub attributes: Attributes,
}

/// A field or a method.
#[derive(Clone, Debug, Default)]
pub struct Member {
    /// Its [`flags`].
    pub flags: u16,
    /// Its name.
    pub name: Name,
    /// Its type.
    pub descriptor: Name,
    /// A method's code, unless it is abstract or native.
    pub code: Option<Box<Code>>,
    /// All else.
    pub attributes: Attributes,
}

/// A method's code.
#[derive(Clone, Debug)]
pub struct Code {
    /// The most slots that its operands take.
    pub max_stack: u16,
    /// The slots of its arguments and other locals.
    pub max_locals: u16,
    /// The instructions.
    pub bytes: Bytes,
    /// Each handler's start, end, target and class.
    pub handlers: Vec<[u16; 4]>,
    /// Lines, stack maps and the like.
    pub attributes: Attributes,
}

impl ClassFile {
    /// Reads a class of a version up to `newest`; with none, of any, and with preview features too.
    /// The names and flags of a trusted one are not checked.
    pub fn parse(bytes: &[u8], newest: Option<u16>, is_trusted: bool) -> Result<Self> {
        let bytes = Bytes::from(bytes);
        let input = &mut Reader::new(&bytes);
        let (magic, minor, version) = (input.u4()?, input.u2()?, input.u2()?);
        require!(magic == 0xcafe_babe, Format, "Incompatible magic value {magic}");
        // From Java 12 on, a minor version marks preview features.
        if version < OLDEST_VERSION || newest.is_some_and(|newest| version > newest || (version >= 56 && minor != 0)) {
            return Err(Error::Version(version, minor));
        }
        let pool = Pool::parse(input, version)?;
        let (flags, name) = (input.u2()?, pool.class(input.u2()?)?.clone());
        let superclass =
            Some(input.u2()?).filter(|&index| index != 0).map(|index| pool.class(index).cloned()).transpose()?;
        let interfaces = input.list(|input| pool.class(input.u2()?).cloned())?;
        let fields = input.list(|input| Member::parse(input, &pool))?;
        let mut methods = input.list(|input| Member::parse(input, &pool))?;
        for method in &mut methods {
            method.code = method.attributes.read("Code", |input| Code::parse(input, &pool).map(Box::new))?;
            if &*method.name == "<clinit>" && (version < 51 || method.is(flags::STATIC)) {
                method.flags = flags::STATIC;
            }
        }
        let attributes = Attributes::parse(input, &pool)?;
        require!(input.is_done(), Format, "Extra bytes at the end of class file");
        // Old compilers left this flag out.
        let flags = if flags & flags::INTERFACE != 0 && version < 50 { flags | flags::ABSTRACT } else { flags };
        let bootstraps = attributes.bootstrap_methods()?;
        let class =
            Self { version, pool, flags, name, superclass, interfaces, fields, methods, bootstraps, attributes };
        if is_trusted { Ok(class) } else { class.check().map(|()| class) }
    }

    /// Whether it has any of these flags.
    pub fn is(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    fn check(&self) -> Result<()> {
        let (pool, attributes) = (&self.pool, &self.attributes);
        pool.check(self.bootstraps.len())?;
        let is_contradiction = (self.is(flags::INTERFACE) && !self.is(flags::ABSTRACT))
            || (self.is(flags::ABSTRACT) && self.is(flags::FINAL));
        require!(!is_contradiction && !self.is(flags::MODULE), Format, "Illegal class modifiers {:#x}", self.flags);
        let Some(superclass) = &self.superclass else {
            return Err(Error::Format("Invalid superclass index 0".to_owned()));
        };
        require!(
            !self.is(flags::INTERFACE) || &**superclass == "java/lang/Object",
            Format,
            "Interfaces must have java.lang.Object as superclass"
        );
        let mut names = [&self.name, superclass].into_iter().chain(&self.interfaces);
        require!(names.all(|name| !name.starts_with('[')), Format, "Bad class name");

        let mut seen = FxHashSet::default();
        for member in self.fields.iter().chain(&self.methods) {
            let Member { name, descriptor, flags, .. } = member;
            require!(
                seen.insert((name, descriptor)),
                Format,
                "Duplicate member \"{name}\" with signature \"{descriptor}\""
            );
            require!(
                (flags & flags::VISIBILITY).count_ones() <= 1,
                Format,
                "Member {name} has illegal modifiers {flags:#x}"
            );
            member.attributes.text("Signature", pool)?;
        }
        self.fields.iter().try_for_each(|field| self.check_field(field))?;
        self.methods.iter().try_for_each(|method| self.check_method(method))?;

        attributes
            .text("SourceFile", pool)
            .and(attributes.text("Signature", pool))
            .and(attributes.record_components(pool))?;
        let inner = attributes
            .inner_classes()?
            .into_iter()
            .flat_map(|it| [it.inner].into_iter().chain((it.outer != 0).then_some(it.outer)));
        let lists = [attributes.indexes("NestMembers")?, attributes.indexes("PermittedSubclasses")?].concat();
        inner.chain(lists).chain(attributes.index("NestHost")?).try_for_each(|class| pool.class(class).map(drop))?;
        let is_handle = |it: &Bootstrap| matches!(pool.get(it.method), Constant::MethodHandle(..));
        require!(self.bootstraps.iter().all(is_handle), Format, "A bootstrap method is no method handle");
        Ok(())
    }

    fn check_field(&self, field: &Member) -> Result<()> {
        const CONSTANT: u16 = flags::PUBLIC | flags::STATIC | flags::FINAL;
        let Member { name, descriptor: ty, flags, .. } = field;
        require!(
            descriptor::is_field_name(name) && descriptor::is_field(ty),
            Format,
            "Illegal field \"{name}\" of type \"{ty}\""
        );
        let is_legal = !(field.is(flags::FINAL) && field.is(flags::VOLATILE))
            && (!self.is(flags::INTERFACE) || flags & CONSTANT == CONSTANT);
        require!(is_legal, Format, "Illegal field modifiers {flags:#x}");
        let Some(value) = field.attributes.index("ConstantValue")?.filter(|_| field.is(flags::STATIC)) else {
            return Ok(());
        };
        let fits = match (self.pool.get(value), descriptor::type_of(ty).map(Slots::widened)) {
            (Constant::Integer(_), Some(Type::Int))
            | (Constant::Long(_), Some(Type::Long))
            | (Constant::Float(_), Some(Type::Float))
            | (Constant::Double(_), Some(Type::Double)) => true,
            (constant, _) => matches!(constant, Constant::String(_)) && &**ty == "Ljava/lang/String;",
        };
        require!(fits, Format, "Inconsistent constant value type");
        Ok(())
    }

    fn check_method(&self, method: &Member) -> Result<()> {
        use flags::{ABSTRACT, FINAL, INTERFACE, NATIVE, PRIVATE, PROTECTED, STATIC, SYNCHRONIZED};
        let Member { name, descriptor: ty, .. } = method;
        let is_typed = descriptor::is_method(ty) && (!name.starts_with('<') || ty.ends_with(")V"));
        require!(
            descriptor::is_method_name(name) && is_typed,
            Format,
            "Illegal method \"{name}\" with signature \"{ty}\""
        );
        let is_legal = match &**name {
            "<clinit>" => method.is(STATIC) && &**ty == "()V",
            "<init>" => !self.is(INTERFACE) && !method.is(STATIC | FINAL | SYNCHRONIZED | NATIVE | ABSTRACT),
            _ if method.is(ABSTRACT) && method.is(FINAL | NATIVE | PRIVATE | STATIC) => false,
            _ => !(self.is(INTERFACE) && method.is(PROTECTED | FINAL | SYNCHRONIZED | NATIVE)),
        };
        require!(is_legal, Format, "Method {name} has illegal modifiers {:#x}", method.flags);
        require!(
            method.code.is_some() != method.is(ABSTRACT | NATIVE),
            Format,
            "Method {name} has a Code attribute only if it is neither native nor abstract"
        );
        let room = method.code.as_ref().map_or(usize::MAX, |code| code.max_locals.into());
        require!(
            method.argument_slots() <= room.min(descriptor::LIMIT),
            Format,
            "Arguments of {name} can't fit into locals"
        );
        method.attributes.indexes("Exceptions")?.into_iter().try_for_each(|class| self.pool.class(class).map(drop))
    }
}

impl Member {
    fn parse(input: &mut Reader<'_>, pool: &Pool) -> Result<Self> {
        let (flags, name, descriptor) = (input.u2()?, pool.text(input.u2()?)?.clone(), pool.text(input.u2()?)?.clone());
        Ok(Self { flags, name, descriptor, code: None, attributes: Attributes::parse(input, pool)? })
    }

    /// Whether it has any of these flags.
    pub fn is(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    /// The types of a method's arguments, `this` included.
    pub fn argument_types(&self) -> impl Iterator<Item = Type> {
        (!self.is(flags::STATIC))
            .then_some(Type::Object)
            .into_iter()
            .chain(descriptor::parameter_types(&self.descriptor))
    }

    /// The slots that those take.
    pub fn argument_slots(&self) -> usize {
        self.argument_types().map(Slots::slots).sum()
    }
}

impl Code {
    fn parse(input: &mut Reader<'_>, pool: &Pool) -> Result<Self> {
        let (max_stack, max_locals, length) = (input.u2()?, input.u2()?, input.u4()?);
        require!((1..=u16::MAX.into()).contains(&length), Format, "Invalid method Code length {length}");
        let bytes = input.bytes(length as usize)?;
        let handlers = input.list(|input| {
            let row @ [start, end, target, class] = [input.u2()?, input.u2()?, input.u2()?, input.u2()?];
            require!(
                start < end && u32::from(end) <= length && u32::from(target) < length,
                Format,
                "Illegal exception table range"
            );
            if class == 0 { Ok(row) } else { pool.class(class).map(|_| row) }
        })?;
        Ok(Self { max_stack, max_locals, bytes, handlers, attributes: Attributes::parse(input, pool)? })
    }
}
