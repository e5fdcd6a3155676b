//! What can be wrong with a file, and where.

/// A fault in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind} (at byte {offset})")]
pub struct Error {
    /// Where the faulty record starts, counted from the start of the (inflated) file.
    pub offset: u64,
    /// The fault.
    pub kind: ErrorKind,
}

/// The faults that the readers tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum ErrorKind {
    #[error("the file is empty")]
    Empty,
    #[error("not a heap dump: it does not start with HPROF's `JAVA PROFILE`")]
    NotHprof,
    #[error(
        "this is an OpenJ9 portable heap dump (PHD), which has no field names or values; only HPROF dumps can be read"
    )]
    OpenJ9,
    #[error("this is the hprof agent's text output; run the agent with `format=b`")]
    TextFormat,
    #[error("unknown HPROF version")]
    UnknownVersion,
    #[error("identifiers of {0} bytes, where only 4 and 8 exist")]
    IdSize(u32),
    #[error("the file ends in the middle of a record")]
    Cut,
    #[error("a record is longer than the room that it has")]
    Overrun,
    #[error("unknown record tag {0:#04x}")]
    UnknownTag(u8),
    #[error("unknown type code {0}")]
    UnknownType(u8),
}

impl ErrorKind {
    pub(crate) fn at(self, offset: u64) -> Error {
        Error { offset, kind: self }
    }
}

/// nom's own parsers fail here for one reason only: too few bytes.
impl<I> nom::error::ParseError<I> for ErrorKind {
    fn from_error_kind(_: I, _: nom::error::ErrorKind) -> Self {
        Self::Overrun
    }

    fn append(_: I, _: nom::error::ErrorKind, other: Self) -> Self {
        other
    }
}

impl From<nom::Err<ErrorKind>> for ErrorKind {
    fn from(error: nom::Err<Self>) -> Self {
        match error {
            nom::Err::Error(kind) | nom::Err::Failure(kind) => kind,
            nom::Err::Incomplete(_) => Self::Overrun,
        }
    }
}
