//! Follows a failed call from its caller to what is in its way: a name, a port, a policy, or a
//! dependency that is down.

mod names;

use argus_core::{Timestamp, Value};
use argus_incident::Edit;

use super::configuration::SLACK;
use super::scene::Patient;
use super::{Diagnosis, Revisions, change, service};
use crate::Action;
use crate::cache::policies::{Connection, Direction, number_of};
use crate::cache::{CREATED, Item, World, last_edit};
use crate::heuristics::address::{self, Address, addresses};
use crate::heuristics::pod::Container;
use crate::heuristics::{Fields, only, pairs, selects, some_of};

/// A line of a caller's log that tells of a call that failed.
pub(super) struct Call<'a> {
    pub(super) patient: &'a Patient<'a>,
    pub(super) container: Container<'a>,
    pub(super) line: &'a str,
    /// When the run that wrote it ended, if it has.
    pub(super) failed_at: Option<Timestamp>,
}

/// Whether a diagnosis has found the variable at fault.
pub(super) fn names_a_variable(found: &Diagnosis) -> bool {
    found.field.as_ref().is_some_and(|field| field.contains(".env["))
}

impl<'a> Call<'a> {
    fn world(&self) -> &'a World {
        self.patient.scene.world
    }

    fn home(&self) -> &'a str {
        self.patient.namespace().unwrap_or_default()
    }

    fn service_at(&self, address: Address<'_>) -> Option<&'a Item> {
        if address.host.parse::<std::net::Ipv4Addr>().is_ok() {
            return self.world().get(self.patient.scene.service_with_address(address.host)?);
        }
        let (name, namespace) = address.service(self.home())?;
        let find = |namespace, name| self.world().find(Some(namespace), "Service", name);
        // In `db-0.db`, the first name is a pod's.
        find(namespace, name)
            .or_else(|| find(self.home(), namespace).filter(|_| name.starts_with(namespace)))
    }

    /// The variable that holds the address of `service`, or else `host`.
    fn variable_for(&self, is_it: impl Fn(Address<'_>) -> bool) -> Option<(&'a str, Address<'a>)> {
        address::configured(self.container).filter(|(_, address)| is_it(*address)).last()
    }

    /// Blames `variable`, with the fix that replaces `old` in its value.
    fn on_variable(
        &self,
        found: Diagnosis,
        variable: &str,
        old: &str,
        new: Option<String>,
        action: fn(argus_core::Change) -> Action,
    ) -> Diagnosis {
        let all = self.container.spec.at("env").items();
        let Some(entry) = only(all.filter(|it| it.text("name") == variable)) else {
            let mut found = found.on(self.patient.field_of(self.container, "env"));
            found.add(format!("{variable} is set twice, and the last one counts."));
            return found;
        };
        let field = self.patient.field_of(self.container, &format!("env[{variable}].value"));
        let value = entry.at("value");
        let text = value.as_str().filter(|text| text.matches(old).count() == 1);
        let fix = text
            .zip(new)
            .map(|(text, new)| action(change(field.clone(), value, text.replace(old, &new))));
        found.on(field).fix(fix)
    }

    /// For a connection that was refused or never answered. Unless the line `is_about_one`, only
    /// what is plainly an address counts.
    pub(super) fn unanswered(
        &self,
        is_about_one: bool,
        found: &mut Diagnosis,
    ) -> Option<Diagnosis> {
        let is_own = |service: &Item| {
            selects(service.body().at("spec.selector"), self.patient.pod.at("metadata.labels"))
        };
        let mut named: Vec<_> =
            addresses(self.line).filter(|it| it.is_plain || is_about_one).take(60).collect();
        named.sort_by_key(|address| !address.is_plain);
        if is_about_one
            && !named
                .iter()
                .any(|it| it.port.is_some() || it.is_public() || self.service_at(*it).is_some())
        {
            named = address::configured(self.container).map(|(_, address)| address).collect();
        }
        let targets =
            named.into_iter().filter_map(|address| Some((address, self.service_at(address)?)));
        let mut targets =
            targets.filter(|(address, service)| address.port.is_some() || !is_own(service));
        targets.find_map(|(address, service)| {
            let apart = address::port_in(self.line, address.host).filter(|_| is_about_one);
            self.check(service, address.port.or(apart), found)
        })
    }

    fn check(
        &self,
        service: &'a Item,
        port: Option<i64>,
        found: &mut Diagnosis,
    ) -> Option<Diagnosis> {
        let world = self.world();
        let body = service.body();
        if body.at("spec.selector").is_empty() || body.text("spec.type") == "ExternalName" {
            return None;
        }
        let variable = self
            .variable_for(|it| self.service_at(it).is_some_and(|it| it.subject == service.subject));
        let port = port.or(variable.and_then(|(_, address)| address.port));
        let ports = || body.at("spec.ports").items();
        let entry = ports()
            .find(|it| Some(it.int("port")) == port)
            .or(only(ports()).filter(|_| port.is_none()));
        let backends = world.behind(service);
        // While what stands behind the Service is down, no port of it would answer.
        let is_down = !backends.is_empty() && world.ready_pods(service).is_empty();
        if let Some(port) =
            port.filter(|_| entry.is_none() && !is_down && body.text("spec.clusterIP") != "None")
        {
            return Some(self.wrong_port(
                service,
                port,
                variable.filter(|(_, it)| it.port == Some(port)),
            ));
        }
        found.follows.extend(backends.iter().chain([&service]).map(|it| it.subject.clone()));
        let Some(pod) = world.ready_pods(service).first().map(|pod| pod.body()) else {
            let is_deserted = backends.is_empty() && world.sees("EndpointSlice");
            return service::parked(service, &backends, world)
                .or_else(|| is_deserted.then(|| service::deserted(service, world)));
        };
        found.is_outdated |= self.has_been_mended(service, &pod);
        let entry = entry.unwrap_or(body.at("."));
        let number = number_of(entry.at("targetPort"), &pod).or(port)?;
        let protocol = entry.get_str("protocol").unwrap_or("TCP");
        let connection =
            Connection { from: Some(&self.patient.pod), to: &pod, port: number, protocol };
        let blocked = self.blocked(
            &connection,
            &format!("the Service {} on the port {number}", service.subject.name),
        );
        blocked.or_else(|| service::unoffered_port(service, entry, &pod, world))
    }

    /// A caller that backs off, or checks only now and then, takes time to notice.
    fn has_been_mended(&self, service: &Item, backend: &Value) -> bool {
        let scene = self.patient.scene;
        let since = self.failed_at.unwrap_or(scene.now - scene.sustain);
        let is_on_the_way = |edit: &Edit| {
            edit.subject == service.subject
                || edit.subject.kind == "NetworkPolicy"
                    && [service.subject.namespace.as_deref(), Some(self.home())]
                        .contains(&edit.subject.namespace.as_deref())
        };
        backend.condition("Ready").time("lastTransitionTime") >= Some(since)
            || scene.world.record.since(since).any(is_on_the_way)
    }

    fn wrong_port(
        &self,
        service: &Item,
        port: i64,
        variable: Option<(&str, Address<'_>)>,
    ) -> Diagnosis {
        let body = service.body();
        let name = &service.subject.name;
        let ports = || body.at("spec.ports").items().map(|it| it.at("port"));
        let who = variable
            .map_or(format!("{} calls", self.patient.holder.subject.name), |(it, _)| {
                format!("The variable {it} names")
            });
        let mut found = Diagnosis::new(
            0.9,
            format!(
                "{who} the port {port} of the Service {name}, whose ports are: {}.",
                some_of(ports())
            ),
        )
        .on(self.patient.field(&self.container.path()))
        .advise("Make the caller's port and the Service's agree.");
        let rolled_out = Revisions::of(self.patient.holder, self.world()).changed_at();
        let has_moved = |edit: &Edit| {
            edit.what != CREATED
                && edit.at <= self.patient.began_at + SLACK
                && Some(edit.at)
                    > rolled_out.or(self.patient.holder.body().time("metadata.creationTimestamp"))
        };
        if last_edit(service).is_some_and(|edit| has_moved(&edit)) {
            found.add("The Service was edited after its caller was.".to_owned());
            let field = "spec.ports[0].port";
            let fix =
                only(ports()).map(|now| Action::CorrectPort(change(field.to_owned(), now, port)));
            return found.on(field).rooted_in(&service.subject).fix_root(fix);
        }
        match variable {
            Some((variable, _)) => {
                let meant = only(ports()).map(|it| format!(":{it}"));
                self.on_variable(found, variable, &format!(":{port}"), meant, Action::CorrectPort)
            }
            None => found,
        }
    }

    fn blocked(&self, connection: &Connection<'_>, what: &str) -> Option<Diagnosis> {
        let directions = [Direction::Egress, Direction::Ingress].into_iter();
        let (direction, policy) = directions
            .into_iter()
            .find_map(|it| Some((it, connection.blocker(it, self.world())?)))?;
        let [_, rules, peers] = direction.names();
        let body = policy.body();
        let rule = |rule: &Value| {
            let labels =
                rule.at(peers).items().flat_map(Value::children).map(|it| {
                    it.get_str("cidr").map_or(pairs(it.at("matchLabels")), str::to_owned)
                });
            let ports = rule.at("ports").items().map(|it| format!("port {}", it.at("port")));
            labels.chain(ports).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ")
        };
        let explanation = format!(
            "The NetworkPolicy {} keeps {} from {what}. Its {rules} rules allow: {}.",
            policy.subject.name,
            self.patient.holder.subject.name,
            some_of(body.at("spec").at(rules).items().map(rule))
        );
        let found = Diagnosis::new(0.85, explanation)
            .on(format!("spec.{rules}"))
            .rooted_in(&policy.subject);
        Some(found.advise("If the call is meant to be made, add a rule that allows it."))
    }
}
