//! The part of a long run that one page shows.

use super::Pager;

/// Steps, and likewise messages.
const ON_A_PAGE: usize = 100;
const AT_EACH_END_OF_AN_EXPORT: usize = 500;

/// Which of a run's steps, or of its messages, are shown.
#[derive(Clone, Copy)]
pub(super) struct Window {
    count: usize,
    /// From 1. An export has none: it shows both ends, and what is to blame.
    page: Option<usize>,
}

impl Window {
    /// The page that is `asked` for, or else the one that holds the position `focus`.
    pub(super) fn new(
        count: usize,
        asked: Option<u32>,
        focus: Option<usize>,
        is_export: bool,
    ) -> Self {
        let page = asked.map_or(focus.map_or(1, Self::page_of), |page| page as usize);
        let last = count.div_ceil(ON_A_PAGE).max(1);
        Self { count, page: (!is_export).then_some(page.clamp(1, last)) }
    }

    pub(super) fn page_of(at: usize) -> usize {
        at / ON_A_PAGE + 1
    }

    pub(super) fn has(self, at: usize) -> bool {
        match self.page {
            Some(page) => Self::page_of(at) == page,
            None => at.min(self.count.saturating_sub(at + 1)) < AT_EACH_END_OF_AN_EXPORT,
        }
    }

    pub(super) fn pager(self, parameter: &str, section: &str) -> Pager {
        let page = self.page.unwrap_or(1);
        let last = self.count.div_ceil(ON_A_PAGE);
        let to = |page: usize| format!("?{parameter}={page}#{section}");
        Pager {
            previous: (page > 1).then(|| to(page - 1)),
            next: (self.page.is_some() && page < last).then(|| to(page + 1)),
        }
    }

    /// Which are shown, unless all are.
    pub(super) fn extent(self) -> Option<String> {
        match self.page {
            Some(page) if self.count > ON_A_PAGE => {
                let last = (page * ON_A_PAGE).min(self.count) - 1;
                Some(format!("{} to {last}, of {}", (page - 1) * ON_A_PAGE, self.count))
            }
            None if self.count > 2 * AT_EACH_END_OF_AN_EXPORT => {
                Some(format!("The first and last {AT_EACH_END_OF_AN_EXPORT}, of {}", self.count))
            }
            _ => None,
        }
    }
}
