//! The connection to a cluster's API.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use argus_core::{Subject, Value, excerpt};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

use crate::cause_of;
use crate::heuristics::Fields;

const TIMEOUT: Duration = Duration::from_secs(10);

/// Why a cluster could not be read or changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClusterError {
    /// There is no usable kubeconfig.
    #[error(
        "cannot use the kubeconfig: {0}; name one with --kubeconfig, and a context with --context"
    )]
    Config(String),
    /// No answer came.
    #[error("cannot reach the cluster: {0}; check that `kubectl get pods` works")]
    Unreachable(String),
    /// The API server said no.
    #[error("the cluster answered {code}: {message}")]
    Refused {
        /// The HTTP status.
        code: u16,
        /// What it said.
        message: String,
    },
    /// Too little can be seen to call anything healthy.
    #[error("cannot judge the cluster: {0}")]
    Blind(String),
    /// A file cannot be read or written.
    #[error("cannot use {}: {why}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        why: String,
    },
    /// No object has the name that was asked for.
    #[error("{0}")]
    NoSuchObject(String),
    /// An action does not fit its object.
    #[error("no plan can be made: {0}")]
    NoPlan(&'static str),
    /// The options or a plugin cannot be used.
    #[error(transparent)]
    Options(#[from] argus_watch::OptionsError),
}

impl From<kube::Error> for ClusterError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => {
                Self::Refused { code: status.code, message: excerpt(&status.message, 600) }
            }
            other => Self::Unreachable(cause_of(&other)),
        }
    }
}

/// Which cluster to use, as kubectl's flags say it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Access {
    /// The kubeconfig. Otherwise `KUBECONFIG`, `~/.kube/config`, or the pod's own identity.
    pub kubeconfig: Option<PathBuf>,
    /// The context. Otherwise the current one.
    pub context: Option<String>,
    /// The only namespace to watch.
    pub namespace: Option<String>,
    /// What to call the cluster. Otherwise the context's name.
    pub name: Option<String>,
}

impl Access {
    async fn config(&self) -> Result<(Config, String), Box<dyn std::error::Error>> {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let file = match &self.kubeconfig {
            Some(path) => Kubeconfig::read_from(path)?,
            None => match Kubeconfig::read() {
                Err(_)
                    if is_set("KUBERNETES_SERVICE_HOST")
                        && !is_set("KUBECONFIG")
                        && self.context.is_none() =>
                {
                    return Ok((Config::incluster()?, "in-cluster".to_owned()));
                }
                read => read?,
            },
        };
        let name = self.context.clone().or(file.current_context.clone()).unwrap_or_default();
        let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
        Ok((Config::from_custom_kubeconfig(file, &options).await?, name))
    }
}

/// Which cluster objects are of, whether they come from its API or from files.
#[derive(Clone)]
pub(crate) struct Identity {
    pub(crate) name: String,
    pub(crate) id: String,
    /// The only one that is looked at.
    pub(crate) namespace: Option<String>,
}

impl Identity {
    pub(crate) fn subject(&self, namespace: Option<&str>, kind: &str, name: &str) -> Subject {
        Subject::object(&self.name, namespace, kind, name)
    }
}

/// A cluster that has answered.
#[derive(Clone)]
pub struct Cluster {
    config: Config,
    client: Arc<Mutex<Client>>,
    pub(crate) identity: Identity,
}

impl Cluster {
    /// Connects. An identity that may not list pods everywhere watches its own namespace.
    pub async fn connect(access: &Access) -> Result<Self, ClusterError> {
        // A parser's later lines quote the file, which holds credentials.
        let unusable = |error: Box<dyn std::error::Error>| {
            ClusterError::Config(excerpt(&error.to_string(), 300))
        };
        let (mut config, context) = access.config().await.map_err(unusable)?;
        config.connect_timeout = Some(TIMEOUT / 2);
        config.headers.push((http::header::USER_AGENT, http::HeaderValue::from_static("argus")));
        let client = Client::try_from(config.clone()).map_err(|error| unusable(error.into()))?;
        let name = access.name.clone().unwrap_or(context);
        let identity = Identity { id: name.clone(), name, namespace: access.namespace.clone() };
        let mut cluster = Self { config, client: Arc::new(Mutex::new(client)), identity };
        match cluster.get("/api/v1/namespaces/kube-system").await {
            Ok(namespace) => cluster.identity.id = namespace.text("metadata.uid").to_owned(),
            Err(ClusterError::Refused { code: 403 | 404, .. }) => {}
            Err(error) => return Err(error),
        }
        if let Some(namespace) = &cluster.identity.namespace {
            // Listing in a misspelt namespace gives nothing, which would read as health.
            if let Err(error @ ClusterError::Refused { code: 404, .. }) =
                cluster.get(&format!("/api/v1/namespaces/{namespace}")).await
            {
                return Err(error);
            }
        } else if let Err(ClusterError::Refused { code: 403, .. }) =
            cluster.get("/api/v1/pods?limit=1").await
        {
            cluster.identity.namespace = Some(cluster.config.default_namespace.clone());
        }
        Ok(cluster)
    }

    /// A client renews a token by itself, but not a certificate that a command gave it.
    pub(crate) fn client(&self) -> Client {
        let mut client = self.client.lock().unwrap_or_else(PoisonError::into_inner);
        let has_expired =
            client.valid_until().is_some_and(|until| SystemTime::from(until) <= SystemTime::now());
        if has_expired && let Ok(renewed) = Client::try_from(self.config.clone()) {
            *client = renewed;
        }
        client.clone()
    }

    /// Whether a Secret is known not to exist. The server is asked for a table's row with no
    /// object in it, so nothing that the Secret holds is sent.
    pub(crate) async fn lacks_secret(&self, Subject { namespace, name, .. }: &Subject) -> bool {
        let namespace = namespace.as_deref().unwrap_or_default();
        let path = format!("/api/v1/namespaces/{namespace}/secrets/{name}?includeObject=None");
        let table = "application/json;as=Table;v=v1;g=meta.k8s.io";
        let answer = self.send(http::Request::get(path).header("accept", table), Vec::new()).await;
        matches!(answer, Err(ClusterError::Refused { code: 404, .. }))
    }

    pub(crate) async fn get(&self, path: &str) -> Result<Value, ClusterError> {
        let text = self.send(http::Request::get(path), Vec::new()).await?;
        serde_json::from_str(&text)
            .map_err(|_| ClusterError::Unreachable("its answer is not JSON".to_owned()))
    }

    pub(crate) async fn send(
        &self,
        request: http::request::Builder,
        body: Vec<u8>,
    ) -> Result<String, ClusterError> {
        let request = request.body(body).map_err(kube::Error::HttpError)?;
        let client = self.client();
        let answer = tokio::time::timeout(TIMEOUT, client.request_text(request)).await;
        Ok(answer.map_err(|_| {
            ClusterError::Unreachable(format!("it did not answer within {TIMEOUT:?}"))
        })??)
    }

    /// The end of a container's log. It is not redacted.
    pub(crate) async fn log(
        &self,
        pod: &Subject,
        container: &str,
        previous: bool,
    ) -> Result<String, String> {
        // The kubelet drops an ended run's log as the next begins, and says so with a 200.
        for previous in [previous, !previous] {
            let log =
                self.log_of_run(pod, container, previous).await.map_err(|it| it.to_string())?;
            if !log.starts_with("unable to retrieve container logs") {
                return Ok(log);
            }
        }
        Err("the node has dropped it".to_owned())
    }

    async fn log_of_run(
        &self,
        pod: &Subject,
        container: &str,
        previous: bool,
    ) -> Result<String, ClusterError> {
        use futures::AsyncReadExt;
        let namespace = pod.namespace.as_deref().unwrap_or_default();
        let name = &pod.name;
        let query =
            format!("container={container}&previous={previous}&tailLines=60&limitBytes=100000");
        let request =
            http::Request::get(format!("/api/v1/namespaces/{namespace}/pods/{name}/log?{query}"));
        let read = async {
            let request = request.body(Vec::new()).map_err(kube::Error::HttpError)?;
            let mut bytes = Vec::new();
            let client = self.client();
            let stream = client.request_stream(request).await?;
            std::pin::pin!(stream)
                .read_to_end(&mut bytes)
                .await
                .map_err(kube::Error::ReadEvents)?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        let late = |_| ClusterError::Unreachable("the log did not come in time".to_owned());
        tokio::time::timeout(TIMEOUT / 2, read).await.map_err(late)?
    }
}
