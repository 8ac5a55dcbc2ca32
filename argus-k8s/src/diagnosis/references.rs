//! An Ingress or an autoscaler whose reference just misses.

use super::{Diagnosis, change};
use crate::Action;
use crate::cache::{Item, World};
use crate::heuristics::{Fields, near_miss, only, path};

/// Adds the fix, if the field at fault names what does not exist and one object is plainly meant.
pub(super) fn correct(found: &mut Diagnosis, holder: &Item, world: &World) {
    let body = holder.body();
    let namespace = holder.subject.namespace.as_deref();
    let Some(field) = found.field.clone() else { return };
    let (kind, place) = match (&*holder.subject.kind, &*field) {
        ("Ingress", "spec.ingressClassName") => ("IngressClass", None),
        ("Ingress", _) if field.ends_with(".service.name") => ("Service", namespace),
        ("Ingress", _) if field.ends_with(".service.port") => {
            let name = path::get(&body, field.trim_end_matches(".port")).text("name");
            let service =
                world.find(namespace, "Service", name).map(Item::body).unwrap_or_default();
            let field = format!("{field}.number");
            let written = path::get(&body, &field);
            let meant = only(service.at("spec.ports").items());
            let meant = meant.filter(|_| !written.is_null()).map(|port| port.at("port").clone());
            found.fix = meant.map(|port| Action::CorrectPort(change(field.clone(), written, port)));
            return;
        }
        ("HorizontalPodAutoscaler", "spec.scaleTargetRef.name") => {
            (body.text("spec.scaleTargetRef.kind"), namespace)
        }
        _ => return,
    };
    let written = path::get(&body, &field);
    let name = written.as_str().unwrap_or_default();
    if !world.sees(kind) || world.find(place, kind, name).is_some() {
        return;
    }
    let has_scaler = |target: &&str| {
        let mut scalers = world.all(namespace, "HorizontalPodAutoscaler");
        holder.subject.kind != "Ingress"
            && scalers.any(|it| it.body().text("spec.scaleTargetRef.name") == *target)
    };
    let names = world.all(place, kind).map(|item| &*item.subject.name).filter(|it| !has_scaler(it));
    if let Some(meant) = near_miss(name, names) {
        if holder.subject.kind != "Ingress" {
            found.explanation = format!(
                "`{field}` is {name}, and that {kind} does not exist. The namespace has {meant}."
            );
        }
        found.fix = Some(Action::CorrectName(change(field, written, meant)));
    }
}
