//! Where a fix belongs, from who owns the object. No model has a part in this.

use std::collections::BTreeSet;

use argus_core::Value;
use argus_incident::{Reconciler, Route, SourceEdit};
use argus_watch::Repository;

use super::argo;
use crate::cache::{Item, World};
use crate::heuristics::Fields;
use crate::repository::Source;

const ARGO: &str = "argoproj.io";
const FLUX_HELM: &str = "helm.toolkit.fluxcd.io";
const FLUX_KUSTOMIZE: &str = "kustomize.toolkit.fluxcd.io";

pub(super) struct Routing {
    pub(super) route: Route,
    pub(super) reasons: Vec<String>,
    /// Each place that may hold the manifest, with the commit that its owner last applied.
    pub(super) sources: Vec<(Source, Option<String>)>,
}

impl Routing {
    fn new(route: Route, reason: impl Into<String>) -> Self {
        Self { route, reasons: vec![reason.into()], sources: Vec::new() }
    }

    pub(super) fn synced(self, edit: &SourceEdit) -> Option<String> {
        let is_it = |source: &Source| {
            source.repository.is_at(&edit.repository)
                && source.branch.as_ref().is_none_or(|it| *it == edit.branch)
        };
        self.sources.into_iter().find(|(source, _)| is_it(source))?.1
    }

    fn because(mut self, reason: impl Into<String>) -> Self {
        self.reasons.push(reason.into());
        self
    }
}

/// `elsewhere` are Argo CD Applications in other clusters.
pub(super) fn decide(
    item: &Item,
    world: &World,
    repositories: &[Repository],
    elsewhere: &[Reconciler],
) -> Routing {
    let body = item.body();
    let any_owner = body
        .at("metadata.ownerReferences")
        .item(0)
        .map(|owner| world.referent(owner, item.subject.namespace.as_deref()));
    if let Some(owner) = item.owner.as_ref().or(any_owner.as_ref()) {
        let why = if world.get(owner).is_some() {
            "which would put back any change"
        } else {
            "which cannot be seen"
        };
        return Routing::new(Route::Guidance, format!("It is owned by {owner}, {why}."));
    }
    let (name, found, release) = match reconciler_of(&body, world, elsewhere) {
        Some(managed) => managed,
        None => return unmanaged(&body, repositories),
    };
    let Some(owner) = found.first() else {
        return Routing::new(
            Route::Guidance,
            format!("It is managed by {name}, which cannot be seen."),
        );
    };
    let source_of = |part: &Reconciler| {
        let known = repositories
            .iter()
            .find(|it| part.repository.as_deref().is_some_and(|url| it.is_at(url)))?;
        let source = Source {
            repository: known.clone(),
            branch: part.branch.clone(),
            folder: part.path.clone(),
            release: release.clone(),
            value_files: part.value_files.clone(),
        };
        Some((source, part.synced.clone()))
    };
    let sources: Vec<_> = found.iter().filter_map(source_of).collect();
    let source = sources.first().map(|(source, _)| source);
    let routing = match (owner.reverts, source.is_some()) {
        (true, true) => {
            Routing::new(Route::PullRequest, format!("{name} would revert a change in place."))
        }
        (true, false) => {
            Routing::new(Route::Guidance, format!("{name} would revert a change in place."))
        }
        (false, true) => Routing::new(
            Route::Both,
            format!("{name} leaves a change in place until it next applies its source."),
        ),
        (false, false) => Routing::new(
            Route::InPlace,
            format!(
                "{name} leaves a change in place until it next applies its source, so change that too."
            ),
        ),
    };
    let editable = match (source, found.iter().find_map(|part| part.repository.as_ref())) {
        (Some(source), _) => format!("Its source is {}.", source.repository.url()),
        (None, Some(url)) => format!(
            "Its source, {}, is not under `repositories` in argus.yaml.",
            url.rsplit('@').next().unwrap_or_default()
        ),
        (None, None) => {
            "Its source is not a Git branch that can be seen, or has values laid over it."
                .to_owned()
        }
    };
    Routing { sources, ..routing.because(editable) }
}

fn unmanaged(body: &Value, repositories: &[Repository]) -> Routing {
    let reason = match (
        body.annotation("meta.helm.sh/release-name"),
        body.label("app.kubernetes.io/managed-by"),
    ) {
        (Some(release), _) => format!(
            "The Helm release {release} leaves a change in place, but its next upgrade will undo it or meet a conflict, so change its values too."
        ),
        (None, Some(manager)) if manager.contains("operator") || manager.contains("controller") => {
            return Routing::new(
                Route::Guidance,
                format!("It is labelled as managed by {manager}, which cannot be seen."),
            );
        }
        _ => "Nothing owns or reconciles it.".to_owned(),
    };
    match repositories
        .iter()
        .find(|known| known.namespaces.iter().any(|name| name == body.text("metadata.namespace")))
    {
        None => Routing::new(Route::InPlace, reason),
        Some(known) => {
            let source = Source {
                repository: known.clone(),
                branch: known.branch.clone(),
                folder: known.path.clone(),
                release: None,
                value_files: Vec::new(),
            };
            Routing {
                sources: vec![(source, None)],
                ..Routing::new(Route::Both, reason).because(format!(
                    "Its namespace is kept in {}, which nothing applies.",
                    known.url()
                ))
            }
        }
    }
}

/// The owner's name, each of its sources if it can be seen, and the HelmRelease between the two.
fn reconciler_of(
    body: &Value,
    world: &World,
    elsewhere: &[Reconciler],
) -> Option<(String, Vec<Reconciler>, Option<String>)> {
    let labelled = |body: &Value, group: &str, kind: &str| {
        let name = body.label(&format!("{group}/name"))?;
        let namespace = body.label(&format!("{group}/namespace"));
        let found = world
            .kind_name(group, kind)
            .and_then(|kind| world.find(namespace, kind, name))
            .map(Item::body);
        Some((format!("the Flux {kind} {}/{name}", namespace.unwrap_or_default()), found))
    };
    if let Some((name, found)) = labelled(body, FLUX_KUSTOMIZE, "Kustomization") {
        let mut owner = found.map(|found| kustomization(&found, world));
        let is_exempt = [
            body.annotation(&format!("{FLUX_KUSTOMIZE}/reconcile")),
            body.label(&format!("{FLUX_KUSTOMIZE}/reconcile")),
        ]
        .contains(&Some("disabled"));
        owner.iter_mut().for_each(|owner| owner.reverts &= !is_exempt);
        return Some((name, Vec::from_iter(owner), None));
    }
    if let Some((name, found)) = labelled(body, FLUX_HELM, "HelmRelease") {
        let owner = found.as_ref().map(|release| {
            let parent =
                labelled(release, FLUX_KUSTOMIZE, "Kustomization").and_then(|(_, parent)| parent);
            let mut owner = parent.map(|parent| kustomization(&parent, world)).unwrap_or_default();
            owner.reverts = release.text("spec.driftDetection.mode") == "enabled"
                && !release.is_true("spec.suspend");
            let is_released =
                release.at("status.observedGeneration") == release.at("metadata.generation");
            owner.synced.take_if(|_| !is_released);
            owner
        });
        return Some((
            name,
            Vec::from_iter(owner),
            found.map(|release| release.text("metadata.name").to_owned()),
        ));
    }
    let name = application_name(body, world)?;
    let theirs = elsewhere.iter().filter(|other| other.name == name);
    let destinations: BTreeSet<_> = theirs.clone().map(|other| &other.destination).collect();
    let is_for_here = |other: &&Reconciler| {
        destinations.len() == 1 || other.destination.as_ref() == Some(&world.cluster.name)
    };
    let mut found: Vec<_> =
        applications(world).filter(|app| app.name == name && app.destination.is_none()).collect();
    if found.is_empty() {
        found.extend(theirs.filter(is_for_here).cloned());
    }
    Some((format!("the Argo CD Application {name}"), found, None))
}

fn kustomization(body: &Value, world: &World) -> Reconciler {
    let reference = body.at("spec.sourceRef");
    let namespace = reference.get_str("namespace").unwrap_or(body.text("metadata.namespace"));
    let kind = world
        .kind_name("source.toolkit.fluxcd.io", "GitRepository")
        .filter(|_| reference.text("kind") == "GitRepository");
    let git = kind
        .and_then(|kind| world.find(Some(namespace), kind, reference.text("name")))
        .map(Item::body)
        .unwrap_or_default();
    // Of `commit`, `name`, `semver`, `tag` and `branch`, Flux takes the first that is set.
    let followed = ["commit", "name", "semver", "tag", "branch"]
        .into_iter()
        .find_map(|key| Some((key, git.at("spec.ref").get_str(key)?)));
    let branch = match followed {
        None => Some("master"),
        Some(("branch", branch)) => Some(branch),
        Some(("name", name)) => name.strip_prefix("refs/heads/"),
        Some(_) => None,
    };
    let mut found = Reconciler::default();
    found.repository =
        git.at("spec").get_str("url").filter(|_| branch.is_some()).map(str::to_owned);
    found.branch = branch.map(str::to_owned);
    found.path = body.text("spec.path").to_owned();
    found.reverts = !body.is_true("spec.suspend");
    // Flux records a revision as applied only once its health checks pass.
    let is_unhealthy = body.condition("Ready").text("reason") == "HealthCheckFailed";
    found.synced = body
        .at("status")
        .get_str(if is_unhealthy { "lastAttemptedRevision" } else { "lastAppliedRevision" })
        .and_then(|revision| revision.rsplit([':', '/']).next())
        .map(str::to_owned);
    found
}

/// A tracking id is copied along with a manifest, so it counts only if it names this very object.
fn application_name(body: &Value, world: &World) -> Option<String> {
    let kind = body.text("kind");
    let namespace = body.text("metadata.namespace");
    let name = body.text("metadata.name");
    let group = body.text("apiVersion").split_once('/').map_or("", |(group, _)| group);
    if let Some(id) = body.annotation("argocd.argoproj.io/tracking-id") {
        let application = id.strip_suffix(&format!(":{group}/{kind}:{namespace}/{name}"))?;
        return application.rsplit('_').next().map(str::to_owned);
    }
    // Older releases track by a label that Helm sets too.
    let is_its_writer = body
        .at("metadata.managedFields")
        .items()
        .any(|writer| writer.text("manager").starts_with("argocd"));
    let instance = body
        .label("app.kubernetes.io/instance")
        .filter(|instance| is_its_writer || applications(world).any(|app| app.name == *instance));
    body.label("argocd.argoproj.io/instance")
        .or(instance)
        .or(is_its_writer.then_some("that wrote it"))
        .map(str::to_owned)
}

/// One for each source of each Application.
fn applications(world: &World) -> impl Iterator<Item = Reconciler> {
    let all =
        world.kind_name(ARGO, "Application").into_iter().flat_map(|kind| world.everywhere(kind));
    all.flat_map(|item| argo::sources_of(&item.body()))
}

/// The Applications here that write to other clusters.
pub(crate) fn exported_applications(world: &World) -> Vec<Reconciler> {
    applications(world).filter(|application| application.destination.is_some()).collect()
}

/// The name of the Application that owns `item`, if it is not in this cluster.
pub(crate) fn foreign_application(item: &Item, world: &World) -> Option<String> {
    application_name(&item.body(), world).filter(|name| {
        !applications(world).any(|app| app.name == *name && app.destination.is_none())
    })
}
