//! What NetworkPolicies allow. Where something is not known, they are taken to allow it.

use std::net::Ipv4Addr;

use argus_core::Value;

use super::{Item, World};
use crate::heuristics::pod::containers;
use crate::heuristics::{Fields, matches_selector};

/// Their rules add to those of the standard kind, and are not read.
const OTHER_KINDS: [&str; 5] = [
    "CiliumNetworkPolicy",
    "CiliumClusterwideNetworkPolicy",
    "GlobalNetworkPolicy",
    "NetworkPolicy.crd.projectcalico.org",
    "AdminNetworkPolicy",
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Ingress,
    Egress,
}

impl Direction {
    /// Its type, its list of rules, and a rule's list of peers.
    pub(crate) fn names(self) -> [&'static str; 3] {
        match self {
            Direction::Ingress => ["Ingress", "ingress", "from"],
            Direction::Egress => ["Egress", "egress", "to"],
        }
    }
}

/// A connection to a port of a pod.
pub(crate) struct Connection<'a> {
    /// `None` stands for anyone.
    pub(crate) from: Option<&'a Value>,
    pub(crate) to: &'a Value,
    pub(crate) port: i64,
    pub(crate) protocol: &'a str,
}

impl Connection<'_> {
    /// A policy that isolates one end, when none lets this through.
    pub(crate) fn blocker<'w>(&self, direction: Direction, world: &'w World) -> Option<&'w Item> {
        let (own, other) = match direction {
            Direction::Ingress => (self.to, self.from),
            Direction::Egress => (self.from?, Some(self.to)),
        };
        let [kind, rules, peers] = direction.names();
        let namespace = own.text("metadata.namespace");
        let isolates = |(_, policy): &(&Item, Value)| {
            policy.at("spec.policyTypes").items().any(|it| it.as_str() == Some(kind))
                && matches_selector(policy.at("spec.podSelector"), own.at("metadata.labels"))
        };
        let all = world.all(Some(namespace), "NetworkPolicy").map(|item| (item, item.body()));
        let isolating: Vec<_> = all.filter(isolates).collect();
        let is_it = |peer: &Value| other.is_none_or(|pod| is_peer(peer, pod, namespace, world));
        let admits = |rule: &Value| {
            (rule.at("ports").is_empty() || rule.at("ports").items().any(|it| self.has_port(it)))
                && (rule.at(peers).is_empty() || rule.at(peers).items().any(is_it))
        };
        // Another kind of policy may let it through.
        let has_any = |kind: &&str| world.sees(kind) && world.everywhere(kind).next().is_some();
        if own.is_true("spec.hostNetwork")
            || OTHER_KINDS.iter().any(has_any)
            || isolating.iter().any(|(_, it)| it.at("spec").at(rules).items().any(admits))
        {
            return None;
        }
        // The one that was written for these pods is the one to change.
        let aim = |(_, policy): &(&Item, Value)| {
            (!policy.at("spec.podSelector").is_empty(), policy.time("metadata.creationTimestamp"))
        };
        isolating.into_iter().max_by_key(aim).map(|(item, _)| item)
    }

    fn has_port(&self, allowed: &Value) -> bool {
        let first = number_of(allowed.at("port"), self.to);
        let covers = |first: i64| (first..=first.max(allowed.int("endPort"))).contains(&self.port);
        allowed.get_str("protocol").unwrap_or("TCP") == self.protocol
            && (allowed.at("port").is_null() || first.is_some_and(covers))
    }
}

/// The number of the port of `pod` that `port` names or is.
pub(crate) fn number_of(port: &Value, pod: &Value) -> Option<i64> {
    port.as_i64().or_else(|| containers(pod).find_map(|container| container.port_number(port)))
}

fn is_peer(peer: &Value, pod: &Value, home: &str, world: &World) -> bool {
    if let Some(block) = peer.get("ipBlock") {
        let Ok(address) = pod.text("status.podIP").parse() else { return true };
        let mut exceptions = block.at("except").items().filter_map(Value::as_str);
        return is_within(address, block.text("cidr"))
            && !exceptions.any(|it| is_within(address, it));
    }
    let namespace = pod.text("metadata.namespace");
    let is_there = peer.get("namespaceSelector").map_or(namespace == home, |selector| {
        let known = world.find(None, "Namespace", namespace).map(Item::body);
        known.is_none_or(|it| matches_selector(selector, it.at("metadata.labels")))
    });
    is_there && matches_selector(peer.at("podSelector"), pod.at("metadata.labels"))
}

fn is_within(address: Ipv4Addr, cidr: &str) -> bool {
    let parsed = cidr
        .split_once('/')
        .and_then(|(base, bits)| Some((base.parse::<Ipv4Addr>().ok()?, bits.parse::<u32>().ok()?)));
    parsed.is_some_and(|(base, bits)| (base.to_bits() ^ address.to_bits()).leading_zeros() >= bits)
}

/// The policy that lets nobody reach any port of a Service's `backend`.
pub(super) fn closing<'w>(service: &Value, backend: &Value, world: &'w World) -> Option<&'w Item> {
    let blocker = |port: &Value| {
        let number = number_of(port.at("targetPort"), backend)?;
        let protocol = port.text("protocol");
        Connection { from: None, to: backend, port: number, protocol }
            .blocker(Direction::Ingress, world)
    };
    let blockers: Vec<_> = service.at("spec.ports").items().map(blocker).collect::<Option<_>>()?;
    blockers.first().copied()
}
