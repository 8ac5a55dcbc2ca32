//! Secrets in the forms in which programs print them, and what must stay readable.

use argus_core::Value;
use argus_watch::Redactor;

const SECRET: &str = "q8Zt41mKx7Lw02Rb";

fn redacted(text: &str) -> String {
    Redactor::new(&["door_code".to_owned()], 100_000).text(&text.replace("SECRET", SECRET))
}

#[test]
fn a_named_secret_is_gone_however_it_is_written() {
    let padding = format!("{}\nrefresh_token=SECRET", "filler ".repeat(2000));
    for text in [
        "db:\n  user: pilot\n  password: SECRET\n",
        "db:\r\n  PassPhrase: tall SECRET horse\r\n",
        "tls:\n  private_key: |\n    first\n    SECRET\n  port: 1",
        "- name: SMTP_PASSWORD\n  value: SECRET",
        "> GET /tides\n> X-Api-Key: SECRET\n> Accept: */*",
        r"GET /tides\r\nAUTHORIZATION: Token SECRET\r\n",
        "sent with x-api-key: SECRET, and refused",
        "[('x-api-key', 'SECRET')]",
        "[(b'authorization', b'SECRET')]",
        r#"[["Ocp-Apim-Subscription-Key", "SECRET"]]"#,
        r#"{"name": "Authorization", "value": "SECRET"}"#,
        r#"{"headers": {"Cookie": "theme=dark; sid=SECRET"}}"#,
        r#""{\"client_secret\": \"SECRET\"}""#,
        r#"{"password": "a\"SECRET"}"#,
        "set-cookie: sid=SECRET; HttpOnly",
        "<login><Password>SECRET</Password></login>",
        r#"<wsse:Password Type="text">SECRET</wsse:Password>"#,
        r#"<add key="ApiKey" value="SECRET"/>"#,
        "deploy --api-key SECRET --force",
        "deploy --token=SECRET",
        "['psql', '--password', 'SECRET']",
        "mysql -u pilot -pSECRET tides",
        "DB_PASSWORD=r7&SECRET",
        "export SLACK_BOT_TOKEN=SECRET",
        "WEBHOOK_SIGNING = 1\nwebhook_secret = SECRET",
        "MAPS_KEY=SECRET",
        "Server=db;Pwd=SECRET;Database=tides",
        ":password => 'SECRET'",
        "postgres://pilot:p@SECRET@db/tides",
        "postgres://pilot:p/SECRET@db/tides",
        "503 for url 'https://maps.example/geo?q=Oban&key=SECRET'",
        "machine example.org login pilot password SECRET",
        "The API token is SECRET.",
        "signed in with argus_0123456789abcdef0123456789abcdef01234567",
        "DoorCode: SECRET",
        "open --door-code SECRET",
        &padding,
    ] {
        let clean = redacted(text);
        assert!(!clean.contains(SECRET) && clean.contains("[REDACTED]"), "{clean}");
    }
}

#[test]
fn what_is_no_secret_stays() {
    for text in [
        r#"{"max_tokens": 4096, "total_tokens": 12, "eos_token": "</s>", "token": "harbour"}"#,
        r#"{"next_page_token": "SECRET", "nextToken": "SECRET", "cursor": "SECRET"}"#,
        r#"{"key": "TIDE-1042", "idempotency_key": "SECRET", "session_id": "SECRET"}"#,
        r#"{"fields": ["password", "email"], "has_password": true}"#,
        "Your password: choose a long one.",
        "def log_in(password: str, api_key=None):",
        r#"secret "tls-2024-wildcard" not found"#,
        "https://maps.example:8443/@56.4,-5.4?key=name",
        "Favourite cookie: oat and raisin",
    ] {
        assert_eq!(redacted(text), text.replace("SECRET", SECRET));
    }
}

#[test]
fn a_secret_in_data_is_gone_where_it_recurs() -> serde_json::Result<()> {
    for data in [
        r#"{"Cookie": "theme=dark; sid=SECRET"}"#,
        r#"{"GITHUB_TOKEN": "SECRET"}"#,
        r#"[["x-api-key", "SECRET"]]"#,
        r#"[{"name": "DB_PASSWORD", "value": "SECRET"}]"#,
        r#"["deploy", "--token", "SECRET"]"#,
        r#"{"credentials": {"pilot": "SECRET"}}"#,
        r#""postgres://pilot:SECRET@db/tides""#,
    ] {
        let text = format!(r#"[{data}, "refused SECRET"]"#).replace("SECRET", SECRET);
        let clean = Redactor::new(&[], 1000).value(&serde_json::from_str::<Value>(&text)?);
        assert!(!serde_json::to_string(&clean)?.contains(SECRET), "{data}");
    }
    Ok(())
}
