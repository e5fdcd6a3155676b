//! The access flags of classes and members.
#![expect(missing_docs, reason = "the specification's own names")]

pub const PUBLIC: u16 = 0x1;
pub const PRIVATE: u16 = 0x2;
pub const PROTECTED: u16 = 0x4;
pub const STATIC: u16 = 0x8;
pub const FINAL: u16 = 0x10;
pub const SYNCHRONIZED: u16 = 0x20;
pub const SUPER: u16 = 0x20;
pub const VOLATILE: u16 = 0x40;
pub const VARARGS: u16 = 0x80;
pub const NATIVE: u16 = 0x100;
pub const INTERFACE: u16 = 0x200;
pub const ABSTRACT: u16 = 0x400;
pub const SYNTHETIC: u16 = 0x1000;
pub const MODULE: u16 = 0x8000;
pub const VISIBILITY: u16 = PUBLIC | PRIVATE | PROTECTED;
