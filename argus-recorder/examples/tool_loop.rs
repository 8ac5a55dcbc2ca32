//! An agent on async-openai, recorded by Argus. Then `argus show` says what went wrong.
//!
//! It takes the task as its argument. Each tool is a `POST` to `$TOOLS_URL/NAME`.
#![allow(clippy::print_stdout, reason = "an example")]

use argus_recorder::Recorder;
use async_openai::Client;
use async_openai::types::chat::{
    ChatCompletionMessageToolCalls, ChatCompletionRequestToolMessage,
    ChatCompletionRequestUserMessage, CreateChatCompletionRequestArgs,
};
use serde_json::json;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let task = std::env::args().nth(1).ok_or("give the task as an argument")?;
    let model = Client::new();
    let tools = reqwest::Client::new();
    let tools_url = std::env::var("TOOLS_URL")?;
    let mut request = CreateChatCompletionRequestArgs::default()
        .model("gpt-4o-mini")
        .messages([ChatCompletionRequestUserMessage::from(task).into()])
        .build()?;
    request.tools = tools.get(&tools_url).send().await?.json().await?;

    let mut run = Recorder::new()?.start("marina");
    loop {
        let response = model.chat().create(request.clone()).await?;
        run.model(&request, &response);
        let reply = &response.choices.first().ok_or("the model gave no reply")?.message;
        let Some(calls) = reply.tool_calls.as_ref().filter(|calls| !calls.is_empty()) else {
            println!("{}", reply.content.as_deref().unwrap_or_default());
            break;
        };
        request.messages.push(serde_json::from_value(json!(reply))?);
        for call in calls {
            let ChatCompletionMessageToolCalls::Function(call) = call else { continue };
            let name = &call.function.name;
            let arguments = &call.function.arguments;
            let result = tools
                .post(format!("{tools_url}/{name}"))
                .body(arguments.clone())
                .send()
                .await?
                .text()
                .await?;
            run.tool(name, arguments, &result);
            let answer = ChatCompletionRequestToolMessage {
                content: result.into(),
                tool_call_id: call.id.clone(),
            };
            request.messages.push(answer.into());
        }
    }
    run.finish().await?;
    Ok(())
}
