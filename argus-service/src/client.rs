//! One way to ask, wherever the runs are kept.

use argus_core::Run;
use argus_fleet::Prices;
use argus_store::{Capability, Page, Store, StoreError, Token};

use crate::{Remote, Request, Result};

const PAGE: u32 = 1000;

/// Takes requests to a store, whose owner may do anything, or to a server.
pub struct Client(Place);

enum Place {
    Store(Store, Token),
    Server(Remote),
}

impl Client {
    /// Opens a folder, a `postgres://` URL or a server. `None` is a folder with no store yet.
    /// A store records decisions in the name of `user`, and a server in that of its token.
    pub fn open(place: &str, user: &str, prices: Prices) -> Result<Option<Self>> {
        if argus_store::is_server(place) {
            return Ok(Some(Self(Place::Server(Remote::new(place)?))));
        }
        let owner = Token::new(user, Capability::ALL, None);
        Ok(Store::open_existing(place)?.map(|it| Self(Place::Store(it.with_prices(prices), owner))))
    }

    /// Answers `request`.
    pub fn ask<R: Request>(&self, request: R) -> Result<R::Reply> {
        match &self.0 {
            Place::Server(server) => server.ask(&request),
            Place::Store(store, owner) => {
                if request.needs_counts() {
                    store.catch_up()?;
                }
                crate::ask(store, owner, request)
            }
        }
    }

    /// The same for a list, of which a server gives one page at a time.
    pub fn list<T, R: Request<Reply = Vec<T>> + Clone>(&self, mut request: R) -> Result<Vec<T>> {
        let (Place::Server(_), Some(&mut whole)) = (&self.0, request.page()) else {
            return self.ask(request);
        };
        let mut all = Vec::new();
        loop {
            let left = whole.limit.unwrap_or(u32::MAX).saturating_sub(all.len() as u32);
            let offset = whole.offset.saturating_add(all.len() as u32);
            if let Some(page) = request.page() {
                *page = Page { limit: Some(left.min(PAGE)), offset };
            }
            let items = self.ask(request.clone())?;
            let is_last = items.len() < PAGE as usize;
            all.extend(items);
            if is_last {
                return Ok(all);
            }
        }
    }

    /// A whole run, with the input of each step.
    pub fn load(&self, id: &str) -> Result<Run> {
        match &self.0 {
            Place::Server(server) => server.load(id),
            Place::Store(store, _) => store.load(id),
        }
    }

    /// An error for each incident that listings leave out. `argus doctor` finds a server's.
    pub fn damaged_incidents(&self) -> Result<Vec<StoreError>> {
        match &self.0 {
            Place::Server(_) => Ok(Vec::new()),
            Place::Store(store, _) => store.damaged_incidents(),
        }
    }
}
