//! What a list's address asks for.

use serde::Deserialize;

/// The parameters that have a value, as a form sends blank fields too.
#[derive(Deserialize)]
#[serde(from = "Vec<(String, String)>")]
pub(crate) struct Choices {
    filters: Vec<(String, String)>,
    /// From 1.
    pub(super) page: u32,
}

impl From<Vec<(String, String)>> for Choices {
    fn from(pairs: Vec<(String, String)>) -> Self {
        let given = pairs.into_iter().filter_map(|(name, text)| Some((name, super::given(&text)?)));
        let (pages, filters): (Vec<_>, _) = given.partition(|(name, _)| name == "page");
        let page = pages.last().and_then(|(_, text)| super::page_number(text));
        Self { filters, page: page.unwrap_or(1) }
    }
}

impl Choices {
    /// Empty if it is not given.
    pub(super) fn get(&self, name: &str) -> &str {
        self.all(name).last().unwrap_or(&"")
    }

    pub(super) fn all(&self, name: &str) -> Vec<&str> {
        self.filters.iter().filter(|(own, _)| own == name).map(|(_, text)| &**text).collect()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        !matches!(self.get(name), "" | "false" | "0" | "off")
    }

    pub(super) fn is(&self, name: &str, value: &str) -> bool {
        self.get(name).eq_ignore_ascii_case(value)
    }

    pub(super) fn pairs(&self) -> Vec<(&str, String)> {
        self.filters.iter().map(|(name, text)| (&**name, text.clone())).collect()
    }
}
