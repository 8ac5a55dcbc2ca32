//! Holds workloads to a policy: pinned images from known registries, limits, and no privileges.

use argus_plugin::{
    Category, Detector, Finding, Probe, Rule, Severity, Signal, Signals, Subject, Value, probe,
};
use serde::Deserialize;

argus_plugin::export!(|options: Images| options, || Containers);

static IMAGE_RULES: [Rule; 2] = [
    Rule::new(
        "unpinned_image",
        Category::Custom,
        "An image has no tag, or the tag `latest`",
        "Each restart may run other code. Name a version or a digest.",
    ),
    Rule::new(
        "unknown_registry",
        Category::Custom,
        "An image is from outside `registries`",
        "Off until the `registries` option lists the prefixes that are allowed.",
    ),
];
static CONTAINER_RULES: [Rule; 2] = [
    Rule::new(
        "privileged",
        Category::Custom,
        "A container is privileged",
        "It has the node's own rights. Grant single capabilities instead.",
    ),
    Rule::new(
        "no_memory_limit",
        Category::Custom,
        "A container has no memory limit",
        "One leak can starve the whole node. Set `resources.limits.memory`.",
    ),
];

/// A rule that a container breaks, the field within the container, and what is wrong.
type Breach = (&'static Rule, &'static str, String);

/// Checks each container of a workload, and clears what has been put right.
fn each_container(check: impl Fn(&Value) -> Vec<Breach> + Send + Sync + 'static) -> Box<dyn Probe> {
    let mut standing: Vec<Finding> = Vec::new();
    probe(move |_now, signal, sink| {
        let Signal::Object(object) = signal else { return };
        // What has a controller is judged through it.
        if !object.body.at("metadata.ownerReferences").is_empty() {
            return;
        }
        let mut found = Vec::new();
        for pod in ["spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec"] {
            for list in ["initContainers", "containers"].map(|list| format!("{pod}.{list}")) {
                for container in object.body.at(&list).items() {
                    let name = container.at("name");
                    found.extend(check(container).into_iter().map(|(rule, field, what)| {
                        rule.finding(Severity::Warning, format!("The container `{name}` {what}."))
                            .on_field(format!("{list}[{name}].{field}"))
                    }));
                }
            }
        }
        standing
            .iter()
            .filter(|old| !found.iter().any(|new| new.is_same(old)))
            .for_each(|old| sink.clear(old));
        found.iter().filter(|new| !standing.contains(new)).for_each(|new| sink.raise(new.clone()));
        standing = found;
    })
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Images {
    /// Prefixes such as `registry.example.com/team/`. Empty allows all.
    registries: Vec<String>,
}

impl Detector for Images {
    fn rules(&self) -> &[Rule] {
        &IMAGE_RULES
    }

    fn wants(&self) -> Signals {
        Signals::OBJECT
    }

    fn start(&self, _subject: &Subject) -> Box<dyn Probe> {
        let registries: Vec<_> = self
            .registries
            .iter()
            .map(|prefix| format!("{}/", prefix.trim_end_matches('/')))
            .collect();
        each_container(move |container| {
            let Some(image) = container.get_str("image") else { return Vec::new() };
            let name = image.rsplit('/').next().unwrap_or(image);
            let mut breaches = Vec::new();
            if !name.contains(':') || name.ends_with(":latest") {
                breaches.push((
                    &IMAGE_RULES[0],
                    "image",
                    format!("runs `{image}`, which is not pinned"),
                ));
            }
            if !registries.is_empty() && !registries.iter().any(|prefix| image.starts_with(prefix))
            {
                breaches.push((
                    &IMAGE_RULES[1],
                    "image",
                    format!("runs `{image}`, from a registry that is not allowed"),
                ));
            }
            breaches
        })
    }
}

struct Containers;

impl Detector for Containers {
    fn rules(&self) -> &[Rule] {
        &CONTAINER_RULES
    }

    fn wants(&self) -> Signals {
        Signals::OBJECT
    }

    fn start(&self, _subject: &Subject) -> Box<dyn Probe> {
        each_container(|container| {
            let mut breaches = Vec::new();
            if container.at("securityContext.privileged").as_bool() == Some(true) {
                breaches.push((
                    &CONTAINER_RULES[0],
                    "securityContext.privileged",
                    "is privileged".to_owned(),
                ));
            }
            if container.at("resources.limits.memory").is_null() {
                breaches.push((
                    &CONTAINER_RULES[1],
                    "resources.limits.memory",
                    "has no memory limit".to_owned(),
                ));
            }
            breaches
        })
    }
}

#[cfg(test)]
mod tests {
    use argus_plugin::Trial;

    use super::*;

    fn deployment(container: &str) -> String {
        format!(
            r#"{{"spec": {{"template": {{"spec": {{"containers": [{{"name": "web", {container}}}]}}}}}}}}"#
        )
    }

    #[test]
    fn images_are_flagged_until_they_are_put_right() {
        Trial::new(&Images { registries: vec!["shop.example:5000".into()] })
            .object(&deployment(r#""image": "shop.example:5000.test/web""#))
            .assert_alarms(&["unpinned_image", "unknown_registry"])
            .object(&deployment(r#""image": "shop.example:5000/web:1.2""#))
            .assert_alarms(&[]);
    }

    #[test]
    fn privileges_and_missing_limits_are_flagged() {
        Trial::new(&Containers)
            .object(&deployment(r#""securityContext": {"privileged": true}"#))
            .assert_alarms(&["privileged", "no_memory_limit"])
            .object(&deployment(r#""resources": {"limits": {"memory": "1Gi"}}"#))
            .assert_alarms(&[]);
    }
}
