// Node loads this as it starts, in each program under `argus run`.
const fs = require("fs");
const { ARGUS_TALLY: tally, ARGUS_PROVIDERS: providers, ARGUS_PLAYBACK: playback } = process.env;

// A call that is on its way to a provider's own server goes through that server's relay.
const relays = new Map((providers ?? "").split("\n").map((line) => line.split(" ")));
const send = globalThis.fetch;
if (send) {
  globalThis.fetch = function fetch(target, options) {
    if (playback && isForModel(target, options)) {
      const { pathname, search } = new URL(target.url ?? target);
      const place = playback + pathname + search;
      const request = target.url ? new Request(place, target) : place;
      return send.call(this, request, { ...options, dispatcher: undefined });
    }
    const url = typeof target === "string" || target instanceof URL ? String(target) : "";
    const origin = url.split("/", 3).join("/");
    // A dispatcher is the program's own way to connect. The relay is gone once its file is.
    const isRelayed = url && relays.has(origin) && !options?.dispatcher && fs.existsSync(tally);
    return isRelayed
      ? send.call(this, relays.get(origin) + url.slice(origin.length), options)
      : send.apply(this, arguments);
  };
}

// In a replay, no call reaches a model, wherever the program has been told that it is.
function isForModel(target, options) {
  const PATH = /(\/(completions|v1\/responses|v1\/messages|api\/chat|embed(dings)?|rerank|converse(-stream)?|model\/[^/]+\/invoke(-with-response-stream)?|(images|audio)\/\w+)|:\w*(Content|[Pp]redict)s?)(\?|$)/;
  const url = String(target?.url ?? target);
  const hasModel = /\/responses(\?|$)/.test(url) && String(options?.body).includes('"model"');
  return /^post$/i.test(options?.method ?? target?.method) && (PATH.test(url) || hasModel);
}

// The relay sees no exception, so it is told of the one that ends this process.
process.on("uncaughtExceptionMonitor", (error) => {
  try {
    const FRAME = /^\s+at (?:async )?(?:(?:\S*\.)?([\w$]+)[^(]* \()?(?:file:\/\/)?(.+:\d+):\d+\)?$/gm;
    const own = [...String(error?.stack).matchAll(FRAME)]
      .filter(([, , place]) => !place.startsWith("node:") && !place.includes("node_modules"))
      .reverse();
    const failure = {
      type: String(error?.constructor?.name ?? "Error"),
      message: Buffer.from(String(error?.message ?? error)).toString(),
      traceback: own.map(([, , place]) => place),
    };
    const functions = own.map(([, name]) => name).filter(Boolean);
    const line = JSON.stringify({ node_crash: { failure, functions } });
    fs.appendFileSync(tally, `${line}\n`);
  } catch {
    // The program's own report of the exception matters more.
  }
});
