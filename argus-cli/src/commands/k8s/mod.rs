//! The arguments of `argus k8s`.

#[cfg(feature = "k8s")]
mod scan;
#[cfg(feature = "k8s")]
mod watch;

use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Look once, write nothing, and print each fault with its cause
    Scan(Scan),
    /// Explain one object: what is wrong with it or because of it, and what has changed
    Why {
        /// The object, such as deploy/web
        #[arg(value_name = "KIND/NAME")]
        object: String,
        #[command(flatten)]
        look: Look,
    },
    /// Write the cluster to a redacted file, which `scan --from` reads
    Snapshot {
        /// The file
        file: PathBuf,
        #[command(flatten)]
        target: Target,
    },
    /// Keep watching, keep incidents, and carry out approved fixes
    Watch(Box<Watch>),
}

#[derive(clap::Args)]
pub(crate) struct Target {
    /// The kubeconfig [default: as kubectl, or the pod's own identity]
    #[arg(long, value_name = "FILE")]
    pub(super) kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long)]
    pub(super) context: Option<String>,
    /// Only this namespace [default: all that it may read]
    #[arg(long, short)]
    pub(super) namespace: Option<String>,
    /// Every namespace, which is the default
    #[arg(long, short = 'A', conflicts_with = "namespace")]
    all_namespaces: bool,
    /// What to call the cluster [default: the context's name]
    #[arg(long, value_name = "NAME")]
    pub(super) cluster: Option<String>,
    /// How long a condition must last to be a fault
    #[arg(long, value_parser = humantime::parse_duration, default_value = "60s", value_name = "TIME")]
    pub(super) sustain: Duration,
}

#[derive(clap::Args)]
pub(crate) struct Scan {
    /// Only what concerns this object, such as deploy/web
    #[arg(value_name = "KIND/NAME")]
    pub(super) object: Option<String>,
    /// Only faults that are at least this bad
    #[arg(long, value_parser = ["warning", "critical"], ignore_case = true)]
    pub(super) severity: Option<String>,
    #[command(flatten)]
    pub(super) look: Look,
}

#[derive(clap::Args)]
pub(crate) struct Look {
    /// Read a snapshot, `kubectl get -o yaml|json` or a `cluster-info dump`, and no cluster
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["kubeconfig", "context"])]
    pub(super) from: Vec<PathBuf>,
    /// The same as --json
    #[arg(long, short, value_parser = ["json"])]
    pub(super) output: Option<String>,
    #[command(flatten)]
    pub(super) target: Target,
}

#[derive(clap::Args)]
pub(crate) struct Watch {
    #[command(flatten)]
    pub(super) target: Target,
    /// Carry out approved plans. Without this, nothing is ever written
    #[arg(long)]
    pub(super) allow_writes: bool,
    /// How long a symptom must stay away for its incident to resolve
    #[arg(long, value_parser = humantime::parse_duration, default_value = "2m", value_name = "TIME")]
    pub(super) grace: Duration,
    /// Report to this `argus serve`, with the token in ARGUS_TOKEN
    #[arg(long, value_name = "URL", requires = "cluster")]
    pub(super) hub: Option<String>,
    /// The public key of the hub's approvals [default: pinned on first use]
    #[arg(long, value_name = "HEX")]
    pub(super) hub_key: Option<argus_incident::Verifier>,
}

#[cfg(feature = "k8s")]
impl Target {
    fn access(&self) -> argus_k8s::Access {
        let mut access = argus_k8s::Access::default();
        access.kubeconfig = self.kubeconfig.clone();
        access.context = self.context.clone();
        access.namespace = self.namespace.clone();
        access.name = self.cluster.clone();
        access
    }

    async fn observe(&self, options: argus_watch::Options) -> anyhow::Result<argus_k8s::Observer> {
        let cluster = argus_k8s::Cluster::connect(&self.access()).await?;
        Ok(argus_k8s::Observer::new(cluster, options, self.sustain)?)
    }
}

#[cfg(feature = "k8s")]
pub(super) fn run(
    command: Command,
    context: &crate::Context,
    out: &mut crate::Terminal,
) -> anyhow::Result<crate::Exit> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    match command {
        Command::Scan(args) => runtime.block_on(scan::scan(&args, false, context, out)),
        Command::Why { object, look } => {
            let args = Scan { object: Some(object), severity: None, look };
            runtime.block_on(scan::scan(&args, true, context, out))
        }
        Command::Snapshot { file, target } => {
            runtime.block_on(scan::snapshot(&file, &target, context))
        }
        Command::Watch(args) => watch::watch(&args, &runtime, context, out),
    }
}

#[cfg(not(feature = "k8s"))]
pub(super) fn run(
    _: Command,
    _: &crate::Context,
    _: &mut crate::Terminal,
) -> anyhow::Result<crate::Exit> {
    anyhow::bail!(
        "this build of Argus has no Kubernetes; get the full binary with `cargo install --path argus-cli` in a checkout"
    )
}
