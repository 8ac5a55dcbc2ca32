// Tells `argus run` of the exception that ends this process. A monitor changes nothing about that.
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
    require("node:fs").appendFileSync(process.env.ARGUS_TALLY, `${line}\n`);
  } catch {
    // The program's own report of the exception matters more.
  }
});
