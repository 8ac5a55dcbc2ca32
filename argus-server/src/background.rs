//! Work in the background. Any number of processes may do it on one store.

use std::sync::Arc;
use std::time::Duration;

use argus_incident::{Notice, Progress};
use argus_service::Pool;
use argus_store::{IncidentFilter, Page, Retention, Store, StoreError};
use argus_watch::Options;
use serde_json::json;
use tokio::time::sleep;

use crate::{App, Model, ServerError, blocking};

const WEBHOOK_TIMEOUT: Duration = Duration::from_secs(10);

/// Sends notices and has incidents investigated. In a server, it also analyses traces,
/// compares releases and drops old runs.
pub struct BackgroundJobs {
    pool: Arc<Pool>,
    model: Option<Model>,
    webhook: Option<String>,
    /// Where its pages are, for a notice to link to.
    pub(crate) address: Option<String>,
    pub(crate) app: Option<Arc<App>>,
}

impl BackgroundJobs {
    /// What a process that keeps incidents must do.
    pub fn for_incidents(pool: Arc<Pool>, options: &Options) -> Result<Self, ServerError> {
        Ok(Self {
            pool,
            model: Model::of(options)?,
            webhook: options.webhook.clone(),
            address: None,
            app: None,
        })
    }

    /// Never returns. It logs each new trouble once.
    pub async fn run(self) {
        let second = Duration::from_secs(1);
        tokio::join!(
            repeat(2 * second, || self.catch_up()),
            repeat(second, || self.notify()),
            repeat(2 * second, || self.investigate()),
            repeat(second / 10, || self.analyse()),
            repeat(5 * second, || self.compare_releases()),
            repeat(30 * second, || self.tidy()),
        );
    }

    async fn catch_up(&self) -> Result<(), StoreError> {
        blocking(&self.pool, Store::catch_up).await
    }

    async fn compare_releases(&self) -> Result<(), StoreError> {
        let is_server = self.app.is_some();
        blocking(&self.pool, move |store| {
            let is_ours = is_server && store.lease("releases", Duration::from_secs(4))?;
            if is_ours { argus_service::compare_new_releases(store) } else { Ok(()) }
        })
        .await
    }

    async fn analyse(&self) -> Result<(), StoreError> {
        let Some(app) = self.app.clone() else { return Ok(()) };
        blocking(&self.pool, move |store| {
            while store
                .analyse_due(|id, batches| crate::ingest::analyse(&app, store, id, batches))?
                > 0
            {}
            Ok(())
        })
        .await
    }

    async fn tidy(&self) -> Result<(), StoreError> {
        let limits = self
            .app
            .as_ref()
            .map(|app| (app.watch.options().max_store_size, app.watch.options().max_store_days));
        blocking(&self.pool, move |store| {
            if !store.lease("tidy", Duration::from_secs(25))? {
                return Ok(());
            }
            if let Some((bytes, days)) = limits {
                let mut keep = Retention::default();
                keep.since =
                    days.map(|days| crate::now() - Duration::from_secs((days * 86_400.0) as u64));
                store.prune(keep)?;
                store.keep_to_size(bytes)?;
            }
            store.tidy()
        })
        .await
    }

    async fn notify(&self) -> Result<(), StoreError> {
        let Some(url) = &self.webhook else { return Ok(()) };
        while let Some(notice) = blocking(&self.pool, |store| {
            store.next_notice(WEBHOOK_TIMEOUT + Duration::from_secs(5))
        })
        .await?
        {
            // The URL is a secret.
            post(url, &notice, self.address.as_deref()).await.map_err(|error| {
                StoreError::Denied(format!(
                    "the webhook failed, and will be tried again: {}",
                    error.without_url()
                ))
            })?;
            blocking(&self.pool, move |store| store.delivered(&notice)).await?;
        }
        Ok(())
    }

    async fn investigate(&self) -> Result<(), StoreError> {
        let Some(model) = &self.model else { return Ok(()) };
        let time = model.limits.time + Duration::from_secs(10);
        let next = blocking(&self.pool, move |store| {
            let open = store.incidents(&IncidentFilter::default(), Page::default())?.into_iter();
            for incident in open.filter(|i| {
                i.investigation.is_none()
                    && i.cluster_id.is_some()
                    && i.in_sight
                    && !i.is_muted(crate::now())
            }) {
                if store.lease(&format!("investigate:{}", incident.id), time)? {
                    return Ok(Some(incident));
                }
            }
            Ok(None)
        });
        let Some(incident) = next.await? else { return Ok(()) };
        let cluster = incident.cluster_id.clone().unwrap_or_default();
        let ask = |tool, arguments| {
            let asked = ask(self.pool.clone(), cluster.clone(), tool, arguments);
            async { asked.await.unwrap_or_else(|_| "The cluster cannot be asked now.".to_owned()) }
        };
        let found = Progress::Investigated(model.investigate(&incident, ask).await);
        blocking(&self.pool, move |store| store.progress(&incident.id, found, "argus").map(drop))
            .await
    }
}

/// The investigation's own time limit ends the wait.
async fn ask(
    pool: Arc<Pool>,
    cluster: String,
    tool: String,
    arguments: serde_json::Value,
) -> Result<String, StoreError> {
    let id = blocking(&pool, move |store| store.ask(&cluster, tool, arguments)).await?;
    loop {
        sleep(Duration::from_millis(200)).await;
        let id = id.clone();
        if let Some(reply) = blocking(&pool, move |store| store.take_reply(&id)).await? {
            return Ok(reply);
        }
    }
}

async fn post(url: &str, notice: &Notice, address: Option<&str>) -> reqwest::Result<()> {
    // Slack reads these three as markup, which is how `<!channel>` would page everyone.
    let text = notice.text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let path = notice.incident.as_ref().map(|id| format!("/{id}")).unwrap_or_default();
    let link = address.map(|address| format!("{address}/incidents{path}"));
    let text = link.iter().fold(text, |text, link| format!("{text} {link}"));
    let body = json!({"text": text, "mrkdwn": false, "link": link, "key": notice.key, "event": notice.event, "incident": notice.incident, "subject": notice.subject});
    let client = reqwest::Client::builder()
        .timeout(WEBHOOK_TIMEOUT)
        .redirect(reqwest::redirect::Policy::none())
        .build()?;
    client.post(url).json(&body).send().await?.error_for_status().map(drop)
}

async fn repeat<F: Future<Output = Result<(), StoreError>>>(
    pause: Duration,
    chore: impl Fn() -> F,
) {
    let mut last_trouble = None;
    loop {
        let trouble = chore().await.err().map(|error| error.to_string());
        trouble
            .iter()
            .filter(|_| trouble != last_trouble)
            .for_each(|trouble| tracing::warn!("{trouble}"));
        sleep(if trouble.is_some() { pause.max(Duration::from_secs(1)) } else { pause }).await;
        last_trouble = trouble;
    }
}
