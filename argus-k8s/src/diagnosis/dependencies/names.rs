//! A call that failed because its host's name did not resolve.

use argus_core::Subject;
use argus_incident::Edit;
use serde_json::json;

use super::Call;
use crate::Action;
use crate::cache::World;
use crate::cache::policies::Connection;
use crate::diagnosis::{Diagnosis, service};
use crate::heuristics::address::{self, Address, addresses};
use crate::heuristics::{Fields, is_typo, near_miss, only, some_of};

impl Call<'_> {
    /// For a name that did not resolve.
    pub(in crate::diagnosis) fn unresolved(&self, found: &mut Diagnosis) -> Option<Diagnosis> {
        let is_configured =
            |it: &Address<'_>| self.variable_for(|own| own.host == it.host).is_some();
        let address = addresses(self.line)
            .find(is_configured)
            .or_else(|| address::sought_host(self.line))
            .or_else(|| addresses(self.line).find(|it| it.host.contains(".svc")))
            .or_else(|| only(address::configured(self.container)).map(|(_, it)| it))?;
        let Some(service) = self.service_at(address) else {
            return self.missing(address).or_else(|| self.without_dns(address.host, found));
        };
        self.wrong_resolver(address.host).or_else(|| self.without_dns(address.host, found)).or_else(
            || {
                found.is_outdated |= service.body().time("metadata.creationTimestamp")
                    >= self.failed_at.or(Some(self.patient.scene.now - self.patient.scene.sustain));
                // A headless Service has a name only while it has a ready pod.
                self.check(service, None, found)
            },
        )
    }

    fn wrong_resolver(&self, host: &str) -> Option<Diagnosis> {
        let spec = self.patient.pod.at("spec");
        let setting = match spec.text("dnsPolicy") {
            "ClusterFirst" if spec.is_true("hostNetwork") => {
                "ClusterFirst, which with `hostNetwork` is the node's resolver".to_owned()
            }
            "Default" => "Default, which is the node's resolver".to_owned(),
            "None" => format!(
                "None, with the nameservers {}",
                some_of(spec.at("dnsConfig.nameservers").items())
            ),
            _ => return None,
        };
        let explanation = format!(
            "The Service {host} exists, but the pod does not ask the cluster's DNS: `dnsPolicy` is {setting}."
        );
        let advice =
            "Set `dnsPolicy` to ClusterFirst, or with `hostNetwork` to ClusterFirstWithHostNet.";
        Some(Diagnosis::new(0.85, explanation).on(self.patient.field("dnsPolicy")).advise(advice))
    }

    fn without_dns(&self, host: &str, found: &mut Diagnosis) -> Option<Diagnosis> {
        let world = self.world();
        let dns = world.find(Some("kube-system"), "Service", "kube-dns");
        let pod = dns.and_then(|dns| world.ready_pods(dns).first().map(|pod| pod.body()));
        if let Some(dns) = dns.filter(|_| pod.is_none()) {
            let backends = world.behind(dns);
            found.follows.extend(backends.iter().map(|it| it.subject.clone()));
            return service::parked(dns, &backends, world);
        }
        let usual =
            json!({"metadata": {"namespace": "kube-system", "labels": {"k8s-app": "kube-dns"}}});
        let pod = pod.or(serde_json::from_value(usual).ok())?;
        let connection =
            Connection { from: Some(&self.patient.pod), to: &pod, port: 53, protocol: "UDP" };
        self.blocked(&connection, &format!("DNS on the port 53, so {host} does not resolve"))
    }

    fn missing(&self, address: Address<'_>) -> Option<Diagnosis> {
        let world = self.world();
        let host = address.host;
        let (name, namespace) = address.service(self.home())?;
        let is_in_cluster =
            host.contains(".svc") || world.has_namespace(namespace) && name != "localhost";
        if !is_in_cluster || !world.sees_in(Some(namespace), "Service") {
            return None;
        }
        let wanted = world.cluster.subject(Some(namespace), "Service", name);
        let others = || world.all(Some(namespace), "Service").map(|it| &*it.subject.name);
        let variable = self.variable_for(|it| it.host == host);
        let who = variable
            .map_or(format!("{} calls", self.patient.holder.subject.name), |(it, _)| {
                format!("The variable {it} names")
            });
        let lead = format!("{who} the Service {name}, which does not exist in {namespace}.");
        if let Some(why) = was_there(&wanted, world) {
            let found = Diagnosis::new(0.9, format!("{lead} {why}")).rooted_in(&wanted);
            return Some(found.advise("Create the Service again."));
        }
        let elsewhere = only(world.everywhere("Service").filter(|it| it.subject.name == name));
        let (fact, meant) = match (
            elsewhere.and_then(|it| it.subject.namespace.as_ref()),
            near_miss(name, others()),
        ) {
            // The one in another namespace may be another environment's, so a person decides.
            (Some(there), None) => {
                (format!("It is in the namespace {there}, as {name}.{there}."), None)
            }
            (_, meant) => (
                format!(
                    "The namespace has: {}.",
                    some_of(meant.into_iter().chain(others().filter(|it| Some(*it) != meant)))
                ),
                meant,
            ),
        };
        let found = Diagnosis {
            shared_root: Some(wanted),
            ..Diagnosis::new(0.85, format!("{lead} {fact}"))
        }
        .on(self.patient.field(&self.container.path()))
        .advise("Correct the name, or create the Service.");
        Some(match variable {
            Some((variable, _)) => {
                // With another suffix it may be another thing, as `payments-sandbox` is.
                let meant = meant.filter(|meant| is_typo(name, meant));
                let meant = meant.map(|meant| host.replacen(name, meant, 1));
                self.on_variable(found, variable, host, meant, Action::CorrectName)
            }
            None => found,
        })
    }
}

/// What shows that a Service which is missing ought to be there.
fn was_there(service: &Subject, world: &World) -> Option<String> {
    if world.record.of(service).last().is_some_and(|edit| edit.what == Edit::DELETED) {
        return Some("It was deleted.".to_owned());
    }
    let namespace = service.namespace.as_deref();
    let workload = ["Deployment", "StatefulSet"]
        .iter()
        .find_map(|kind| world.find(namespace, kind, &service.name))?;
    let is_exposed = world
        .all(namespace, "Service")
        .any(|it| world.behind(it).iter().any(|it| it.subject == workload.subject));
    (!is_exposed).then(|| format!("{} is there, and no Service selects it.", workload.subject))
}
