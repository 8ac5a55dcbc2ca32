//! Ingresses that name what does not exist.

use std::time::Duration;

use argus_core::Severity::Warning;
use argus_core::{Object, Rule, Value};

use super::{Trouble, rule};
use crate::heuristics::{Fields, some_of};

pub(super) static RULES: [Rule; 3] = [
    rule(
        "k8s_missing_backend",
        "An Ingress names a Service or port that does not exist",
        "Correct the backend, or create the Service.",
    ),
    rule(
        "k8s_missing_class",
        "An Ingress names an IngressClass that does not exist",
        "It does not fire once a controller has given the Ingress an address all the same.",
    ),
    rule(
        "k8s_missing_certificate",
        "An Ingress names a TLS Secret that does not exist",
        "It needs the right to get Secrets, though none is read. A certificate that cert-manager is to issue has ten sustain periods.",
    ),
];

pub(super) fn check(Object { body, .. }: &Object, _: Duration) -> Vec<Trouble> {
    backends(body).into_iter().chain(class(body)).chain(certificate(body)).collect()
}

fn class(body: &Value) -> Option<Trouble> {
    let name = body.at("spec").get("ingressClassName")?;
    let known = body.get("ingressClasses")?;
    if known.items().any(|class| class == name)
        || !body.at("status.loadBalancer.ingress").is_empty()
    {
        return None;
    }
    let message = format!(
        "The IngressClass {name} does not exist, so no controller serves it. The cluster has: {}.",
        some_of(known.items())
    );
    let trouble = Trouble::new(&RULES[1], Warning, message).on("spec.ingressClassName");
    Some(trouble.with("needs", Value::list(["IngressClass".into()])))
}

fn certificate(body: &Value) -> Option<Trouble> {
    let is_missing = |name: &Value| body.at("missingSecrets").items().any(|it| it == name);
    let names = body.at("spec.tls").items().map(|entry| entry.at("secretName"));
    let (at, name) = names.enumerate().find(|(_, name)| is_missing(name))?;
    let is_issued = body
        .at("metadata.annotations")
        .entries()
        .any(|(key, _)| key.starts_with("cert-manager.io/"));
    let message = format!(
        "The TLS Secret {name} does not exist, so clients get another certificate, or none."
    );
    let trouble =
        Trouble::new(&RULES[2], Warning, message).on(format!("spec.tls[{at}].secretName"));
    Some(trouble.patience(Some(if is_issued { 10 } else { 1 })))
}

fn backends(body: &Value) -> Vec<Trouble> {
    let Some(services) = body.get("services") else { return Vec::new() };
    let mut all =
        vec![("spec.defaultBackend.service".to_owned(), body.at("spec.defaultBackend.service"))];
    for (r, rule) in body.at("spec.rules").items().enumerate() {
        let paths = rule.at("http.paths").items().enumerate();
        all.extend(paths.map(|(p, path)| {
            (format!("spec.rules[{r}].http.paths[{p}].backend.service"), path.at("backend.service"))
        }));
    }
    let broken = |(field, backend): (String, &Value)| {
        // `use-annotation` marks an action of the load balancer, not a Service.
        let name =
            backend.get_str("name").filter(|_| backend.text("port.name") != "use-annotation")?;
        let wanted = backend.at("port").children().next()?;
        let (part, message) = match services.get(name) {
            None => (
                "name",
                format!(
                    "The backend Service {name} does not exist. The namespace has: {}.",
                    some_of(services.entries().map(|(name, _)| name))
                ),
            ),
            Some(service) if service.text("spec.type") == "ExternalName" => return None,
            Some(service) => {
                let ports = || service.at("spec.ports").items();
                if ports().any(|port| port.at("port") == wanted || port.at("name") == wanted) {
                    return None;
                }
                (
                    "port",
                    format!(
                        "The backend Service {name} has no port {wanted}. It has: {}.",
                        some_of(ports().map(|port| port.at("port")))
                    ),
                )
            }
        };
        Some(
            Trouble::new(&RULES[0], Warning, message)
                .on(format!("{field}.{part}"))
                .with("needs", Value::list(["Service".into()])),
        )
    };
    all.into_iter().filter_map(broken).collect()
}
