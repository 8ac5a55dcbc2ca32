//! The key that signs approvals, and the keys that agents trust.

use std::io::{ErrorKind, Write};

use argus_incident::{Signer, Verifier};

use crate::db::{Result, folder};
use crate::{Store, StoreError};

const VARIABLE: &str = "ARGUS_SIGNING_KEY";

/// 256 random bits, in hex.
pub(crate) fn random() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| {
        StoreError::Denied(format!("the system gave no random numbers: {error}"))
    })?;
    Ok(hex::encode(bytes))
}

impl Store {
    /// `ARGUS_SIGNING_KEY`, or else a key that is made on first use. A folder keeps it in a file
    /// of its own, so that being able to edit the database is not enough to approve.
    pub(crate) fn signer(&self) -> Result<Signer> {
        let (origin, text) = match std::env::var(VARIABLE).ok().filter(|key| !key.is_empty()) {
            Some(key) => (VARIABLE, key),
            None => ("the store's signing key", self.db.exclusively(|| self.own_key())?),
        };
        text.parse().map_err(|error| StoreError::Denied(format!("{origin} is not usable: {error}")))
    }

    fn own_key(&self) -> Result<String> {
        let Some(folder) = self.db.folder() else {
            return self.setting_or("signing_key", &random()?);
        };
        let path = folder.join(folder::SIGNING_KEY);
        let key = random()?;
        match folder::create_private(&path) {
            Ok(mut file) => {
                file.write_all(key.as_bytes()).and_then(|()| file.sync_all()).map(|()| key)
            }
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                std::fs::read_to_string(&path)
            }
            Err(error) => Err(error),
        }
        .map_err(|error| folder::io_error(folder, &error))
    }

    fn setting_or(&self, name: &str, first: &str) -> Result<String> {
        match self.setting(name)? {
            Some(known) => Ok(known),
            None => self.set_setting(name, first).map(|()| first.to_owned()),
        }
    }

    /// The public key of this store's approvals.
    pub fn verifier(&self) -> Result<Verifier> {
        Ok(self.signer()?.verifier())
    }

    /// Remembers `offered` as the key of `hub`, and refuses it if another was remembered.
    pub fn pin_key(&self, hub: &str, offered: &Verifier) -> Result<()> {
        let offered = offered.to_string();
        let pinned =
            self.db.exclusively(|| self.setting_or(&format!("hub_key:{hub}"), &offered))?;
        (pinned == offered).then_some(()).ok_or_else(|| {
            StoreError::Denied(format!(
                "the hub's key is not the one that was pinned, {pinned}; if it was changed on purpose, give the new one with --hub-key"
            ))
        })
    }
}
