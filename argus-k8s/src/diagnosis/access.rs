//! A request that the API server has forbidden, checked against Roles and their bindings.

use std::sync::LazyLock;

use argus_core::Value;
use regex::Regex;

use super::Diagnosis;
use super::scene::Patient;
use crate::cache::{Item, World};
use crate::heuristics::{Fields, pattern, some_of};

static FORBIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"cannot (\w+) resource "([^"]+)" in API group "([^"]*)"(?: in the namespace "([^"]+)")?"#,
    )
});

struct Request<'a> {
    verb: &'a str,
    resource: &'a str,
    group: &'a str,
}

struct Binding<'a> {
    item: &'a Item,
    body: Value,
    role: Option<&'a Item>,
}

impl Binding<'_> {
    fn has(&self, namespace: &str, account: &str) -> bool {
        let groups = [
            "system:authenticated".to_owned(),
            "system:serviceaccounts".to_owned(),
            format!("system:serviceaccounts:{namespace}"),
        ];
        self.body.at("subjects").items().any(|it| match it.text("kind") {
            "ServiceAccount" => {
                it.text("name") == account
                    && it.get_str("namespace").or(self.item.subject.namespace.as_deref())
                        == Some(namespace)
            }
            "Group" => groups.iter().any(|group| group == it.text("name")),
            _ => it.text("name") == format!("system:serviceaccount:{namespace}:{account}"),
        })
    }

    fn names_accounts(&self) -> bool {
        self.body.at("subjects").items().any(|it| it.text("kind") == "ServiceAccount")
    }

    /// The verbs that its role has for the resource, unless only for some names.
    fn verbs(&self, request: &Request<'_>) -> Vec<String> {
        let role = self.role.map(Item::body).unwrap_or_default();
        let lists = |list: &Value, word: &str| {
            list.items().any(|it| [Some(word), Some("*")].contains(&it.as_str()))
        };
        let covers = |rule: &&Value| {
            lists(rule.at("apiGroups"), request.group)
                && lists(rule.at("resources"), request.resource)
                && rule.at("resourceNames").is_empty()
        };
        role.at("rules")
            .items()
            .filter(covers)
            .flat_map(|rule| rule.at("verbs").items())
            .map(Value::to_string)
            .collect()
    }

    fn grants(&self, request: &Request<'_>) -> bool {
        self.verbs(request).iter().any(|verb| verb == request.verb || verb == "*")
    }
}

fn bindings<'a>(namespace: Option<&str>, world: &'a World) -> Vec<Binding<'a>> {
    let own = world.all(namespace, "RoleBinding").chain(world.all(None, "ClusterRoleBinding"));
    let binding = |item: &'a Item| {
        let body = item.body();
        let kind = body.text("roleRef.kind");
        let role =
            world.find(namespace.filter(|_| kind == "Role"), kind, body.text("roleRef.name"));
        Binding { item, body, role }
    };
    own.map(binding).collect()
}

pub(super) fn diagnose(
    patient: &Patient<'_>,
    line: &str,
    so_far: &mut Diagnosis,
) -> Option<Diagnosis> {
    let world = patient.scene.world;
    let home = patient.namespace()?;
    let line = line.replace('\\', "");
    let said = FORBIDDEN.captures(&line)?;
    let part = |at: usize| said.get(at).map(|it| it.as_str());
    let request = Request { verb: part(1)?, resource: part(2)?, group: part(3)? };
    let place = part(4);
    let account = patient.pod.at("spec").get_str("serviceAccountName").unwrap_or("default");
    let scope = place.map_or("across the cluster".to_owned(), |it| format!("in {it}"));
    let lead = format!(
        "The ServiceAccount {account} is forbidden to {} {} {scope}.",
        request.verb, request.resource
    );
    let found = |fact: String| {
        Diagnosis::new(0.9, format!("{lead} {fact}"))
            .advise("Grant the right, if the program should have it.")
    };
    if !world.sees_in(place.or(Some(home)), "RoleBinding") || !world.sees("Role") {
        return Some(
            found("Roles cannot be seen.".to_owned()).on(patient.field("serviceAccountName")),
        );
    }
    let (own, others): (Vec<_>, Vec<_>) =
        bindings(place, world).into_iter().partition(|it| it.has(home, account));
    if own.iter().any(|binding| binding.grants(&request)) {
        so_far.is_outdated = true;
        return None;
    }
    let mut own = own.iter().filter(|binding| binding.names_accounts());
    if let Some(binding) =
        own.clone().find(|it| it.role.is_none() && world.sees(it.body.text("roleRef.kind")))
    {
        let kind = binding.body.text("roleRef.kind");
        let name = binding.body.text("roleRef.name");
        let fact = format!(
            "Its {} refers to the {kind} {name}, which does not exist.",
            binding.item.subject
        );
        return Some(found(fact).on("roleRef").rooted_in(&binding.item.subject));
    }
    if let Some((role, verbs)) = own
        .clone()
        .find_map(|it| Some((it.role?, Some(it.verbs(&request)).filter(|it| !it.is_empty())?)))
    {
        let fact = format!("Its {} allows only: {}.", role.subject, some_of(verbs));
        return Some(found(fact).on("rules").rooted_in(&role.subject));
    }
    for binding in others.iter().filter(|it| it.grants(&request)) {
        let accounts =
            || binding.body.at("subjects").items().filter(|it| it.text("kind") == "ServiceAccount");
        let exists = |it: &Value| {
            world.find(it.get_str("namespace"), "ServiceAccount", it.text("name")).is_some()
        };
        let names =
            some_of(accounts().map(|it| format!("{}/{}", it.text("namespace"), it.text("name"))));
        let fact = format!("The {} grants that to {names}", binding.item.subject);
        let is_near = |it: &Value| {
            it.text("namespace") == home || it.text("name") == account && account != "default"
        };
        match accounts().find(|it| is_near(it) || binding.item.subject.namespace.is_some()) {
            Some(meant)
                if world.sees("ServiceAccount") && !exists(meant)
                    || meant.text("name") == account =>
            {
                return Some(
                    found(format!("{fact}, which is not this account."))
                        .on("subjects")
                        .rooted_in(&binding.item.subject),
                );
            }
            Some(_) => {
                return Some(found(format!("{fact}.")).on(patient.field("serviceAccountName")));
            }
            None => {}
        }
    }
    let at_home = bindings(Some(home), world)
        .into_iter()
        .find(|it| it.has(home, account) && it.grants(&request));
    Some(match (at_home, own.find_map(|binding| binding.role)) {
        (Some(binding), _) => {
            found(format!("The {} grants that only in its namespace.", binding.item.subject))
                .on(patient.field("serviceAccountName"))
        }
        (_, Some(role)) => found(format!("No rule of its {} covers them.", role.subject))
            .on(patient.field("serviceAccountName")),
        _ => found("No RoleBinding gives it that permission.".to_owned())
            .on(patient.field("serviceAccountName")),
    })
}
