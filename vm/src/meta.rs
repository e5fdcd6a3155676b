//! Pointers to classes, methods and threads, which refer to each other freely and are freed by the collector's verdict.
//!
//! A class is freed only after a full collection has found its mirror dead. So a pointer into it is good for as long
//! as something keeps that mirror alive: a frame of one of its methods, an instance, a handle, or a class that has
//! resolved it. Loading a class makes such a handle. A thread is freed when its code has returned.
#![expect(unsafe_code)]

use std::ops::Deref;
use std::ptr::NonNull;

/// A pointer to something that the VM owns.
#[repr(transparent)]
pub struct Meta<T>(NonNull<T>);

impl<T> Meta<T> {
    /// Points at a part of a class or a thread.
    pub fn of(part: &T) -> Self {
        Self(NonNull::from(part))
    }

    /// The same as dereferencing, but not tied to this copy of the pointer.
    #[inline]
    pub fn get<'a>(self) -> &'a T {
        // SAFETY: see the module. What it points at is only ever shared, and changes through cells.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Deref for Meta<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T> Clone for Meta<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Meta<T> {}

impl<T> PartialEq for Meta<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Meta<T> {}

/// The one owner of what some [`Meta`]s point at. Unlike a `Box`, it may be moved while they do.
pub struct Owned<T>(Meta<T>);

impl<T> Owned<T> {
    pub fn new(value: T) -> Self {
        Self(Meta(NonNull::from(Box::leak(Box::new(value)))))
    }

    pub fn share(&self) -> Meta<T> {
        self.0
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a box in `new`, and this is its only owner.
        drop(unsafe { Box::from_raw(self.0.0.as_ptr()) });
    }
}
