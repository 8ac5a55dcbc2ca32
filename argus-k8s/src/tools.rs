//! The read-only tools of an investigation. Their arguments come from a model.

use argus_core::Value;
use serde_json::Value as Json;

use crate::diagnosis::Revisions;
use crate::heuristics::pod::containers;
use crate::heuristics::{Fields, event_series, pairs};
use crate::{Observer, privacy};

const LONGEST_REPLY: usize = 6000;

impl Observer {
    /// Runs `get`, `list`, `events`, `logs` or `revisions`. The reply is redacted and at most
    /// 6,000 bytes. Only what is watched can be asked for, which no Secret is.
    pub async fn answer(&self, tool: &str, arguments: &Json) -> String {
        let reply = self.reply(tool, arguments).await.unwrap_or_else(str::to_owned);
        match reply.len().checked_sub(LONGEST_REPLY) {
            None | Some(0) => reply,
            Some(excess) if tool == "logs" => reply[reply.ceil_char_boundary(excess)..].to_owned(),
            _ => format!("{} [cut]", &reply[..reply.floor_char_boundary(LONGEST_REPLY - 6)]),
        }
    }

    async fn reply(&self, tool: &str, arguments: &Json) -> Result<String, &'static str> {
        let world = &self.world;
        let argument = |name: &str| arguments[name].as_str().filter(|text| !text.is_empty());
        let asked = if tool == "logs" { Some("Pod") } else { argument("kind") };
        let (kind, is_namespaced) = asked
            .and_then(|kind| world.kind_called(kind))
            .filter(|(kind, _)| world.sees(kind))
            .ok_or("That kind cannot be read.")?;
        let namespace = argument("namespace").filter(|_| is_namespaced);
        let mut all = world
            .everywhere(kind)
            .filter(|item| namespace.is_none() || item.subject.namespace.as_deref() == namespace);
        if tool == "list" {
            let line = |item: &crate::cache::Item| {
                format!("{} {}\n", item.subject, pairs(item.body().at("metadata.labels")))
            };
            return Ok(self.redactor.text(&all.take(100).map(line).collect::<String>()));
        }
        let item = all
            .find(|item| Some(&*item.subject.name) == argument("name"))
            .ok_or("There is no such object.")?;
        let body = item.body();
        // What a container says also turns up in its pod's events.
        let clean = |text: String| {
            containers(&body).fold(text, |text, c| privacy::output(&self.redactor, &body, c, &text))
        };
        match tool {
            "get" => {
                let shown = world.redacted(item, &self.redactor);
                let part = |key: &str| serde_json::to_string(shown.at(key)).unwrap_or_default();
                let rest = shown
                    .entries()
                    .map(|(key, _)| key)
                    .filter(|key| !matches!(*key, "status" | "apiVersion" | "kind"));
                Ok(rest
                    .map(|key| format!("{key}: {}\n", part(key)))
                    .chain([format!("status: {}", part("status"))])
                    .collect())
            }
            "events" => {
                let line = |event: &Value| {
                    format!(
                        "{} ({} times): {}\n",
                        event.text("reason"),
                        event_series(event).0,
                        event.text("message")
                    )
                };
                Ok(self
                    .redactor
                    .text(&clean(world.events(item).iter().take(20).map(line).collect())))
            }
            "revisions" => Revisions::of(item, world)
                .account(&self.redactor)
                .ok_or("It has no earlier revision that differs."),
            "logs" => {
                let by_default = containers(&body)
                    .find(|c| !c.status.is_true("ready"))
                    .or(containers(&body).last());
                let container = argument("container")
                    .map_or(by_default, |name| containers(&body).find(|c| c.name == name))
                    .ok_or("There is no such container.")?;
                let log = self.feed.log(&item.subject, container.name, false).await;
                Ok(privacy::log(
                    &self.redactor,
                    &body,
                    container,
                    &log.map_err(|_| "The log cannot be read.")?,
                ))
            }
            _ => Err("There is no such tool."),
        }
    }
}
