//! The client against a scripted server that follows the chat completions API.
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use argus_llm::{Client, Endpoint, Limits, LlmError, Tool, Toolbox};
use serde_json::{Value as Json, json};
use wiremock::matchers::{bearer_token, path};
use wiremock::{Mock, MockServer, ResponseTemplate};

fn says(message: Json) -> ResponseTemplate {
    let usage = json!({"prompt_tokens": 10, "completion_tokens": 2});
    ResponseTemplate::new(200)
        .set_body_json(json!({"choices": [{"message": message}], "usage": usage}))
}

async fn scripted(replies: Vec<ResponseTemplate>, timeout_ms: u64) -> (MockServer, Client) {
    let server = MockServer::start().await;
    for reply in replies {
        let request = Mock::given(path("/v1/chat/completions")).and(bearer_token("hush-hush"));
        request.respond_with(reply).up_to_n_times(1).mount(&server).await;
    }
    let endpoint = Endpoint::new(&format!("{}/v1/", server.uri()), "hush-hush\n", "small").unwrap();
    (server, Client::new(endpoint, Duration::from_millis(timeout_ms)).unwrap())
}

async fn sent(server: &MockServer) -> Vec<Json> {
    server.received_requests().await.unwrap().iter().map(|r| r.body_json().unwrap()).collect()
}

#[tokio::test]
async fn retries_then_reads_json_out_of_prose() {
    let busy = ResponseTemplate::new(429).insert_header("retry-after", "0");
    let fenced = says(json!({"content": "Sure {thing}:\n```json\n{\"prime\": true}\n```"}));
    let (server, client) = scripted(vec![busy, ResponseTemplate::new(400), fenced], 30_000).await;
    let answer = client.ask::<Json>("Judge.", "7?", &json!({})).await;
    assert_eq!((answer.result.unwrap(), answer.usage.total()), (json!({"prime": true}), 12));
    let formats: Vec<_> =
        sent(&server).await.iter().map(|r| r["response_format"].is_object()).collect();
    assert_eq!(formats, [true, true, false]);
}

#[tokio::test]
async fn gives_up_within_bounds() {
    let limited = |after| ResponseTemplate::new(429).insert_header("retry-after", after);
    let refused = ResponseTemplate::new(401)
        .set_body_json(json!({"error": {"message": "Bad key hush-hush"}}));
    let cases = [
        (vec![limited("0"); 9], 3, "answered 429"),
        (vec![limited("3600"); 9], 1, "answered 429"),
        (vec![limited("Fri, 31 Dec 2100 23:59:59 GMT"); 9], 1, "answered 429"),
        (vec![refused], 1, "Bad key [REDACTED]"),
        (vec![ResponseTemplate::new(200).set_body_string("<html>")], 1, "not a chat completion"),
        (vec![says(json!({"content": null, "refusal": "No."}))], 1, "\"No.\""),
    ];
    for (replies, requests, expected) in cases {
        let (server, client) = scripted(replies, 30_000).await;
        let error = client.ask::<Json>("", "", &json!({})).await.result.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert_eq!(sent(&server).await.len(), requests, "{error}");
    }
    let (_server, client) =
        scripted(vec![says(json!({})).set_delay(Duration::from_secs(60))], 50).await;
    assert!(matches!(
        client.ask::<Json>("", "", &json!({})).await.result,
        Err(LlmError::TimedOut(_))
    ));
}

struct Echo;

impl Toolbox for Echo {
    fn tools(&self) -> Vec<Tool> {
        vec![Tool::new("echo", "", json!({"type": "object"}))]
    }

    async fn call(&self, _name: &str, arguments: &Json) -> String {
        arguments["text"].to_string()
    }
}

fn asks(name: &str, arguments: &str) -> ResponseTemplate {
    says(
        json!({"tool_calls": [{"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}]}),
    )
}

#[tokio::test]
async fn the_tool_loop_runs_only_offered_tools_and_ends() {
    let limits = Limits::new(4, Duration::from_secs(30));
    let replies = vec![
        asks("echo", r#"{"text": 5}"#),
        asks("delete", "{}"),
        asks("echo", "{"),
        says(json!({"content": "{}"})),
    ];
    let (server, client) = scripted(replies, 30_000).await;
    let (answer, calls) = client.investigate::<Json>("", "", &Echo, limits).await;
    assert_eq!((answer.result.unwrap(), answer.usage.total()), (json!({}), 48));
    assert_eq!([&calls[0].reply, &calls[1].reply], ["5", "There is no such tool."]);
    assert!(calls[2].reply.contains("not JSON"));
    let last = sent(&server).await.pop().unwrap();
    assert_eq!(last["tool_choice"], "none");
    assert_eq!(last["messages"][3], json!({"role": "tool", "tool_call_id": "c1", "content": "5"}));

    let (_server, client) = scripted(vec![asks("echo", "{}"); 9], 30_000).await;
    let (answer, calls) = client.investigate::<Json>("", "", &Echo, limits).await;
    assert!(matches!(answer.result, Err(LlmError::OutOfRounds(4))) && calls.len() == 3);
}

/// What each provider answers when it refuses, and what the later requests must then have.
#[tokio::test]
async fn adapts_to_what_a_provider_refuses() {
    let openai = json!({"error": {"message": "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions.", "param": "reasoning_effort"}});
    let detail = json!([{"type": "extra_forbidden", "loc": ["body", "max_completion_tokens"]}]);
    let mistral = json!({"object": "error", "message": {"detail": detail}});
    let signature = json!({"google": {"thought_signature": "c2lnbmVk"}});
    let cases = [
        (400, openai, "reasoning_effort", json!("none")),
        (422, mistral, "max_tokens", json!(4096)),
    ];
    for (status, refusal, key, value) in cases {
        let function = json!({"name": "echo", "arguments": "{}"});
        let call = json!({"id": "1", "function": function, "extra_content": signature});
        let parts =
            json!([{"type": "thinking", "thinking": []}, {"type": "text", "text": "{\"a\": 1}"}]);
        let replies = vec![
            ResponseTemplate::new(status).set_body_json(refusal),
            says(json!({"tool_calls": [call]})),
            says(json!({"content": parts})),
        ];
        let (server, client) = scripted(replies, 30_000).await;
        let limits = Limits::new(5, Duration::from_secs(30));
        let (answer, _) = client.investigate::<Json>("", "", &Echo, limits).await;
        assert_eq!(answer.result.unwrap(), json!({"a": 1}));
        let sent = sent(&server).await;
        assert_eq!(Vec::from_iter(sent.iter().map(|it| &it[key])), [&Json::Null, &value, &value]);
        assert_eq!(sent[2].get("max_completion_tokens").is_some(), key != "max_tokens");
        assert_eq!(sent[2]["messages"][2]["tool_calls"][0]["extra_content"], signature);
    }
}

#[tokio::test]
async fn reads_an_error_that_comes_in_an_array() {
    let body = json!([{"error": {"code": 403, "message": "The key lacks this API."}}]);
    let (_server, client) =
        scripted(vec![ResponseTemplate::new(403).set_body_json(body)], 30_000).await;
    let error = client.ask::<Json>("", "", &json!({})).await.result.unwrap_err();
    assert!(error.to_string().ends_with("403: The key lacks this API."), "{error}");
}
