// Follows server-sent events. It uses fetch, since EventSource hides why a request was refused.

import { ApiError, open, parseJSON, unreachable } from './api.js';
import { silenceSeconds } from './limits.js';
import { pause, visible } from './wait.js';

/**
 * Follows sources, such as [['topic', 'Flows']], and calls on.start, on.rows and on.sends
 * with each event's data. After a break it calls on.broken, and resumes. It returns
 * when a source ends or signal is aborted, and throws if a source is refused or fails.
 */
export async function follow(sources, signal, on) {
  let lastId = '';
  while (!signal.aborted) {
    try {
      for await (const { event, data, id } of read(new URLSearchParams([...sources, ['from', lastId]]), signal)) {
        lastId = id ?? lastId;
        if (event === 'end' && data.error && data.error.code !== 'shutdown') throw new ApiError(400, data.error);
        if (event === 'end' && !data.error) return;
        on[event]?.(data);
      }
    } catch (error) {
      if (error.status !== 0 && error.status !== 503) throw error;
    }
    if (!signal.aborted) on.broken?.();
    await pause(1, signal);
  }
}

/** Follows sources only while the tab is in view: a browser allows all its tabs just six connections to a server. */
export async function followInView(sources, signal, on) {
  for (let hidden = true; hidden && !signal.aborted;) {
    await visible();
    const view = new AbortController();
    document.addEventListener('visibilitychange', () => view.abort(), { signal: view.signal });
    try {
      await follow(sources, AbortSignal.any([signal, view.signal]), on);
      hidden = view.signal.aborted;
    } finally {
      view.abort();
    }
  }
}

async function* read(options, signal) {
  const reader = await open('GET', `events?${options}`, undefined, signal);
  const hangUp = () => reader.cancel().catch(() => {}); // it may be broken already
  try {
    for (let rest = ''; ;) {
      const watchdog = setTimeout(hangUp, silenceSeconds * 1000);
      const { done, value } = await reader.read().catch(() => {
        throw unreachable();
      }).finally(() => clearTimeout(watchdog));
      if (done) return;
      const blocks = (rest + value).split('\n\n');
      rest = blocks.pop();
      yield* blocks.map(parseEvent).filter(({ event }) => event);
    }
  } finally {
    hangUp();
  }
}

function parseEvent(block) {
  const lines = block.split('\n');
  const value = name => lines.find(line => line.startsWith(`${name}: `))?.slice(name.length + 2);
  return { event: value('event'), id: value('id'), data: parseJSON(value('data') ?? 'null') };
}
