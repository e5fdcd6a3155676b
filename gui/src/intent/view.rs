//! Where a dump's tab is, as a plain value.

use heapglass::browse::Dump;
use heapglass::java::Subject;
use heapglass::memory::histogram::Grouping;
use heapglass::memory::object_set::ObjectSet;
use heapglass::rows::Query;

/// The views in the list at the left.
pub const NAMES: [&str; 13] = [
    "Overview",
    "Leaks",
    "Holders",
    "Dominator tree",
    "Treemap",
    "Histogram",
    "Threads",
    "Roots",
    "Class loaders",
    "Compare",
    "Waste",
    "Query",
    "Investigation",
];

/// The regions that the treemap was zoomed through, with their names.
pub type Trail = Vec<(ObjectSet, String)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum View {
    Overview,
    Leaks,
    Holders,
    List(Query),
    Treemap(Trail),
    Compare,
    Query,
    Investigation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub view: View,
    /// What the inspector shows.
    pub selection: Option<Subject>,
}

impl View {
    /// The view that is called `NAMES[number]`.
    pub fn numbered(number: usize, dump: &Dump) -> Self {
        match number {
            0 => Self::Overview,
            1 => Self::Leaks,
            2 => Self::Holders,
            3 => Self::List(Query::Dominated(dump.heap().tree().root())),
            4 => Self::Treemap(Trail::new()),
            5 => Self::List(Query::Histogram(Grouping::Class)),
            6 => Self::List(Query::Threads),
            7 => Self::List(Query::Roots),
            8 => Self::List(Query::Loaders),
            9 => Self::Compare,
            10 => Self::List(Query::Waste),
            11 => Self::Query,
            _ => Self::Investigation,
        }
    }

    /// The named view that this one is, or is reached from.
    pub fn number(&self) -> usize {
        match self {
            Self::Overview => 0,
            Self::Leaks => 1,
            Self::Holders => 2,
            Self::Treemap(_) => 4,
            Self::List(Query::Histogram(_) | Query::Instances(_) | Query::MergedPaths(_)) => 5,
            Self::List(Query::Threads | Query::ThreadsLike(_)) => 6,
            Self::List(Query::Roots | Query::RootsOf(_)) => 7,
            Self::List(Query::Loaders | Query::ClassesOf(_)) => 8,
            Self::List(Query::Waste) => 10,
            Self::Query => 11,
            Self::Investigation => 12,
            Self::List(_) => 3,
            Self::Compare => 9,
        }
    }
}

/// The other ways to see what a query shows, itself among them.
pub fn siblings(query: &Query, dump: &Dump, has_recording: bool) -> Vec<(&'static str, Query)> {
    let trees = |node| vec![("By object", Query::Dominated(node)), ("By class", Query::ByClass(ObjectSet::of(node)))];
    match *query {
        Query::Dominated(node) => trees(node),
        Query::ByClass(ref group) => trees(group.top()),
        Query::Histogram(_) => {
            let by_site = (has_recording || dump.heap().sites().len() > 0).then_some(("By site", Grouping::Site));
            let groupings =
                [("By class", Grouping::Class), ("By package", Grouping::Package), ("By loader", Grouping::Loader)];
            groupings.into_iter().chain(by_site).map(|(name, grouping)| (name, Query::Histogram(grouping))).collect()
        }
        Query::Instances(class) | Query::MergedPaths(class) => {
            vec![("Instances", Query::Instances(class)), ("Merged paths", Query::MergedPaths(class))]
        }
        Query::Owners(_) => {
            vec![("Its owners", query.clone()), ("The whole tree", Query::Dominated(dump.heap().tree().root()))]
        }
        _ => Vec::new(),
    }
}
