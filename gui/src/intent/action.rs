//! What can be done with any object or class, wherever it is named.

use anyhow::Context;
use heapglass::dump::inspect::Profile;
use heapglass::dump::paths::Chain;
use heapglass::java::{Java, Subject};
use heapglass::memory::object_set::ObjectSet;
use heapglass::rows::Query;

use super::view::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Instances,
    MergedPaths,
    References,
    Referrers,
    Paths,
    Owners,
    Retained,
    Treemap,
    CopyName,
    CopyAddress,
    CopyPath,
    CopyText,
}

/// What an action comes to.
#[derive(Debug)]
pub enum Effect {
    Go(View, Subject),
    Copy(String),
}

impl Action {
    const OBJECT_MENU: [(Self, &str); 9] = [
        (Self::References, "References out"),
        (Self::Referrers, "References in"),
        (Self::Paths, "Paths from roots"),
        (Self::Owners, "Show in the dominator tree"),
        (Self::Retained, "What it retains"),
        (Self::Treemap, "What it retains, as a treemap"),
        (Self::CopyName, "Copy the class's name"),
        (Self::CopyAddress, "Copy the address"),
        (Self::CopyPath, "Copy the path from a root"),
    ];
    /// Each says whether it is about the instances or the class itself.
    const CLASS_MENU: [(Self, &str); 9] = [
        (Self::Instances, "List its instances"),
        (Self::MergedPaths, "Merge the paths to its instances"),
        (Self::References, "List its statics"),
        (Self::Retained, "What its statics retain"),
        (Self::Treemap, "What its statics retain, as a treemap"),
        (Self::Referrers, "References to the class itself"),
        (Self::Paths, "Why the class is still loaded"),
        (Self::CopyName, "Copy the class's name"),
        (Self::CopyAddress, "Copy the class's address"),
    ];

    /// The actions of a subject's menu, with their names.
    pub fn menu(subject: Subject) -> &'static [(Self, &'static str)] {
        if matches!(subject, Subject::Class(_)) { &Self::CLASS_MENU } else { &Self::OBJECT_MENU }
    }

    /// What opening a subject means.
    pub fn first_for(subject: Subject) -> Self {
        Self::menu(subject)[0].0
    }

    pub fn apply(self, java: &Java<'_>, subject: Subject) -> anyhow::Result<Effect> {
        let object = || subject.object(java).context("The dump has no object for this class.");
        let node =
            || java.tree().node(object()?).context("It is unreachable, so it has no place in the dominator tree.");
        let class = match subject {
            Subject::Object(object) => java.class_id(object),
            Subject::Class(class) => class,
        };
        let query = match self {
            Self::Instances => Query::Instances(class),
            Self::MergedPaths => Query::MergedPaths(class),
            Self::References => Query::contents(java, object()?),
            Self::Referrers => Query::Referrers(object()?),
            Self::Paths => Query::Paths(object()?),
            Self::Owners => Query::Owners(node()?),
            Self::Retained => Query::Dominated(node()?),
            Self::Treemap => {
                return Ok(Effect::Go(
                    View::Treemap(vec![(ObjectSet::of(node()?), java.short_label(object()?))]),
                    subject,
                ));
            }
            Self::CopyName => return Ok(Effect::Copy(java.classes()[class].name.clone())),
            Self::CopyAddress => return Ok(Effect::Copy(format!("{:#x}", java.address(object()?)))),
            Self::CopyPath => return Ok(Effect::Copy(Chain::to(java, object()?, true).text())),
            Self::CopyText => return Ok(Effect::Copy(Profile::whole_text(java, object()?).unwrap_or_default())),
        };
        Ok(Effect::Go(View::List(query), subject))
    }
}
