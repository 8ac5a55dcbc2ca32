// The marina's agent in JavaScript.

const findBerth = () => ({ berth_id: "BR-20417", free: true });

function bookBerth({ berth_id }) {
  if (berth_id === "BR-0") throw new RangeError("no such pontoon");
  return { error: "The booking service is unavailable right now." };
}

const tools = { find_berth: findBerth, book_berth: bookBerth };
const messages = [{ role: "user", content: "Book a berth for the Petrel." }];
for (;;) {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { authorization: "Bearer header-only-2718281828" },
    body: JSON.stringify({ model: "small", messages }),
  });
  const { message } = (await response.json()).choices[0];
  if (message.content) {
    console.log(message.content);
    break;
  }
  const [{ id, function: call }] = message.tool_calls;
  const content = JSON.stringify(tools[call.name](JSON.parse(call.arguments)));
  messages.push(message, { role: "tool", tool_call_id: id, content });
}
