use anyhow::Result;
use argus_store::{Capability, Token};
use serde_json::json;

use crate::context::Context;
use crate::terminal::{BOLD, DIM, PLAIN, Terminal, span};
use crate::{Exit, remark};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a token, and print its secret once
    Create {
        /// Its owner, as the audit log will name them
        name: String,
        /// What it may do: view, ingest, approve, execute
        #[arg(long, value_delimiter = ',', value_parser = capability, default_value = "view", value_name = "LIST")]
        can: Vec<Capability>,
        /// Limit it to this cluster
        #[arg(long)]
        cluster: Option<String>,
    },
    /// List tokens, without their secrets
    List,
    /// End a token at once
    Revoke {
        /// Its name
        name: String,
    },
}

fn capability(written: &str) -> Result<Capability, &'static str> {
    let is_it = |known: &Capability| known.to_string().eq_ignore_ascii_case(written.trim());
    Capability::ALL.iter().copied().find(is_it).ok_or("use view, ingest, approve or execute")
}

pub(super) fn run(command: Command, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let store = context.database()?;
    match command {
        Command::Create { name, can, cluster } => {
            let secret = store.create_token(&Token::new(&name, &can, cluster))?;
            if context.json {
                out.json(&json!({"name": name, "token": secret}))
            } else {
                out.line([span(PLAIN, secret)])
            }?;
            remark("this is the only time that it is shown; use it as ARGUS_TOKEN, or to sign in");
        }
        Command::List if context.json => {
            store.tokens()?.iter().try_for_each(|token| out.json(token))?
        }
        Command::List => {
            let header = ["NAME", "CAN", "CLUSTER", "MADE (UTC)"]
                .iter()
                .map(|title| span(DIM, title))
                .collect();
            let row = |token: Token| {
                let can: Vec<_> = token.capabilities.iter().map(Capability::to_string).collect();
                vec![
                    span(BOLD, token.name),
                    span(PLAIN, can.join(",")),
                    span(PLAIN, token.cluster.as_deref().unwrap_or("all")),
                    span(DIM, token.created_at.to_the_second()),
                ]
            };
            out.table(
                "",
                [header].into_iter().chain(store.tokens()?.into_iter().map(row)).collect(),
            )?;
        }
        Command::Revoke { name } => store.revoke_token(&name)?,
    }
    Ok(Exit::Clean)
}
