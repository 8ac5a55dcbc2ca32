//! What the providers' APIs may send, beyond a plain exchange of texts and calls.
#![allow(clippy::unwrap_used)]

use argus_core::{Message, Part, Usage, Value};
use argus_import::wire::{Body, Request, Response};
use serde_json::{Value as Json, json};

fn request(path: &str, mut body: Json) -> Request {
    body["model"] = json!("small");
    Request::read(path, Body::plain(body.to_string().as_bytes())).unwrap()
}

fn read(bytes: impl AsRef<[u8]>) -> Response {
    Response::read(Some(200), Body::plain(bytes.as_ref()), None)
}

fn whole(body: Json) -> Response {
    read(body.to_string())
}

fn streamed(events: &[Json]) -> Response {
    read(events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>())
}

/// One frame of Amazon's, without its checksums.
fn frame(header: &str, kind: &str, payload: Json) -> Vec<u8> {
    let headers =
        [&[header.len() as u8], header.as_bytes(), &[7, 0, kind.len() as u8], kind.as_bytes()];
    let headers = headers.concat();
    let payload = payload.to_string().into_bytes();
    let lengths = [16 + headers.len() + payload.len(), headers.len(), 0];
    let prelude = lengths.map(|length| (length as u32).to_be_bytes()).concat();
    [prelude, headers, payload, vec![0; 4]].concat()
}

fn value(json: Json) -> Value {
    serde_json::from_value(json).unwrap()
}

/// The reply is an answer, and is known again when the program sends it back.
fn assert_answers(response: Response, echo: &[Message]) {
    let reply = response.reply.unwrap();
    assert_eq!(reply.text().as_str(), Some("Aisle 4."));
    assert!(!reply.asks_for_tools());
    assert_eq!(Vec::from_iter(echo.iter().map(Message::digest)), [reply.digest()]);
}

#[test]
fn openais_hosted_tools_are_part_of_an_answer() {
    let container = json!({"type": "container_reference", "container_id": "k"});
    for mut items in [
        vec![json!({"type": "mcp_list_tools", "tools": []}), json!({"type": "mcp_call"})],
        vec![json!({"type": "compaction", "encrypted_content": "x"})],
        vec![
            json!({"type": "shell_call", "call_id": "a", "action": {}, "environment": container}),
            json!({"type": "shell_call_output", "call_id": "a", "output": []}),
        ],
        vec![
            json!({"type": "tool_search_call", "execution": "server", "status": "completed"}),
            json!({"type": "tool_search_output", "execution": "server", "tools": []}),
        ],
    ] {
        items.push(json!({"type": "message", "role": "assistant", "content": "Aisle 4."}));
        let echo = request("/v1/responses", json!({"input": items})).history;
        assert_answers(whole(json!({"status": "completed", "output": items})), &echo);
    }
}

#[test]
fn an_unknown_item_does_not_make_an_answer_blank() {
    let unknown = json!({"type": "from_next_year"});
    let words = json!({"type": "message", "role": "assistant", "content": "Aisle 4."});
    let both = whole(json!({"status": "completed", "output": [unknown, words]}));
    assert_eq!(both.reply.unwrap().text().as_str(), Some("Aisle 4."));
    let alone = whole(json!({"status": "completed", "output": [unknown]}));
    assert!(alone.reply.is_none() && alone.unread.is_some());
}

#[test]
fn a_result_may_fail_by_its_status() {
    let patch = json!({"type": "apply_patch_call_output", "call_id": "a", "status": "failed"});
    let block = json!({"type": "tool_result", "tool_use_id": "a", "status": "failed"});
    for sent in [
        request("/v1/responses", json!({"input": [patch]})),
        request("/v1/messages", json!({"messages": [{"role": "user", "content": [block]}]})),
    ] {
        assert!(matches!(sent.history[0].parts[..], [Part::ToolResult { is_error: true, .. }]));
    }
}

#[test]
fn offered_tools_have_the_names_that_their_calls_have() {
    let tools =
        |tools: Json| request("/v1/responses", json!({"input": "Go.", "tools": tools})).tools;
    let find = json!({"type": "function", "name": "find"});
    let space = json!({"type": "namespace", "name": "shop", "tools": [find]});
    let offered = tools(json!([space, {"type": "computer_use_preview"}]));
    let names: Vec<_> = offered.items().filter_map(|tool| tool.get_str("name")).collect();
    assert_eq!(names, ["find", "computer"]);
    for open_ended in ["tool_search", "browser_toolset_20260801"] {
        assert!(tools(json!([find, {"type": open_ended}])).is_null());
    }
    let declared = json!({"name": "find", "parameters_json_schema": {"required": ["plant"]}});
    let offered = tools(json!([{"functionDeclarations": [declared]}]));
    assert_eq!(offered.item(0).unwrap().at("parameters.required").len(), 1);
}

#[test]
fn the_input_of_a_custom_tool_need_not_be_json() {
    let call = json!({"id": "a", "type": "custom", "custom": {"name": "sh", "input": "{ ls; }"}});
    let body = json!({"choices": [{"message": {"role": "assistant", "tool_calls": [call]}}]});
    let expected = Part::tool_call("a", "sh", value(json!({"input": "{ ls; }"})));
    assert_eq!(whole(body).reply.unwrap().parts, [expected]);
}

#[test]
fn stop_words_are_found_in_each_api() {
    let config = json!({"stopSequences": ["Observation:"]});
    for (path, key) in
        [("/m:generateContent", "generationConfig"), ("/converse", "inferenceConfig")]
    {
        assert!(request(path, json!({"messages": [], key: config})).has_stop_words);
    }
}

#[test]
fn tokens_that_are_counted_apart_are_added() {
    let usage = |counts: Json| whole(json!({"usage": counts})).usage;
    let gemini = json!({"promptTokenCount": 10, "toolUsePromptTokenCount": 5, "candidatesTokenCount": 2, "thoughtsTokenCount": 3});
    assert_eq!(usage(gemini), Usage::new(15, 5));
    let iterations = json!([
        {"type": "compaction", "input_tokens": 90, "output_tokens": 7},
        {"type": "message", "input_tokens": 10, "output_tokens": 2},
    ]);
    let anthropic = json!({"input_tokens": 10, "cache_read_input_tokens": 4, "output_tokens": 2, "iterations": iterations});
    assert_eq!(usage(anthropic), Usage::new(104, 9).with_cached(4));
    for (total, output) in [(15, 5), (18, 8)] {
        let chat = json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": total, "completion_tokens_details": {"reasoning_tokens": 3}});
        assert_eq!(usage(chat), Usage::new(10, output));
    }
}

#[test]
fn a_chat_stream_may_hold_speech_or_blocks() {
    let parts = |deltas: [Json; 2]| {
        streamed(&deltas.map(|delta| json!({"choices": [{"delta": delta}]}))).reply.unwrap().parts
    };
    let speech = json!({"audio": {"data": "AAAA"}});
    assert_eq!(parts([speech.clone(), speech]), [Part::Media { kind: "audio".into() }]);
    let blocks = json!({"content": [{"type": "text", "text": "Aisle"}]});
    assert_eq!(parts([blocks, json!({"content": " 4."})]), [Part::text("Aisle 4.")]);
    let thought = json!({"content": [{"type": "thinking", "thinking": [{"text": "Hm."}]}]});
    assert_eq!(parts([thought.clone(), thought]), [Part::Reasoning { text: "Hm.Hm.".into() }]);
}

#[test]
fn anthropic_may_stream_a_call_whole() {
    let call = json!({"type": "tool_use", "id": "a", "name": "find", "input": {"plant": "fern"}});
    for start in [
        json!({"type": "content_block_start", "index": 0, "content_block": call}),
        json!({"type": "message_start", "message": {"role": "assistant", "content": [call]}}),
    ] {
        let expected = Part::tool_call("a", "find", value(json!({"plant": "fern"})));
        assert_eq!(streamed(&[start]).reply.unwrap().parts, [expected]);
    }
}

#[test]
fn anthropics_compaction_is_part_of_an_answer() {
    let blocks = [json!({"type": "compaction"}), json!({"type": "text", "text": "Aisle 4."})];
    let sent = json!({"messages": [{"role": "assistant", "content": blocks}]});
    let events = blocks.map(|block| json!({"type": "content_block_start", "content_block": block}));
    assert_answers(streamed(&events), &request("/v1/messages", sent).history);
}

#[test]
fn bedrocks_own_tools_are_part_of_an_answer() {
    let call = json!({"toolUse": {"toolUseId": "a", "name": "search", "type": "server_tool_use"}});
    let result = json!({"toolResult": {"toolUseId": "a", "content": [{"text": "Ferns: 4"}]}});
    let message = json!({"role": "assistant", "content": [call, result, {"text": "Aisle 4."}]});
    let echo = request("/converse", json!({"messages": [message]})).history;
    assert_answers(whole(json!({"output": {"message": message}})), &echo);
    let frames = [
        frame(":event-type", "contentBlockStart", json!({"start": call})),
        frame(":event-type", "contentBlockDelta", json!({"delta": {"text": "Aisle 4."}})),
    ];
    assert_answers(read(frames.concat()), &echo);
}

#[test]
fn geminis_own_tools_and_pieces_of_calls_ask_for_nothing() {
    let parts = |part: Json| {
        let chunk = json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
        streamed(&[chunk]).reply.unwrap().parts
    };
    assert!(matches!(parts(json!({"toolCall": {"id": "a"}}))[..], [Part::Media { .. }]));
    for piece in [json!({"name": "find", "willContinue": true}), json!({"partialArgs": []})] {
        assert!(matches!(parts(json!({"functionCall": piece}))[..], [Part::Unread { .. }]));
    }
}

#[test]
fn an_error_inside_a_stream_keeps_its_name() {
    let gemini = json!({"error": {"code": 503, "status": "UNAVAILABLE", "message": "Busy."}});
    let bedrock = frame(":exception-type", "throttlingException", json!({"message": "Busy."}));
    let created = json!({"type": "response.created"});
    let openai = json!({"type": "error", "code": "server_error", "message": "Busy."});
    for (response, class) in [
        (read(format!("data: {{\"candidates\": []}}\n\n{gemini:#}\n")), "UNAVAILABLE"),
        (read(bedrock), "throttlingException"),
        (streamed(&[created, openai]), "server_error"),
    ] {
        let error = response.error.unwrap();
        assert_eq!((&*error.class, &*error.message), (class, "Busy."));
    }
}

#[test]
fn ollama_gives_its_reason_and_its_counts_beside_the_reply() {
    let first = json!({"message": {"role": "assistant", "content": "Aisle"}, "done": false});
    let last = json!({"message": {"role": "assistant", "content": " 4"}, "done": true, "done_reason": "length", "prompt_eval_count": 9, "eval_count": 2});
    for (response, text) in [(read(format!("{first}\n{last}\n")), "Aisle 4"), (whole(last), " 4")] {
        let reply = response.reply.unwrap();
        assert_eq!(reply.text().as_str(), Some(text));
        assert_eq!(reply.finish_reason.as_deref(), Some("length"));
        assert_eq!(response.usage, Usage::new(9, 2));
    }
}
