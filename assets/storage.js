// Keeps the project in this browser. A tab gets its own work back; a new tab gets the latest of any.

const TABS_KEPT = 10;

const finished = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function shelf() {
  const request = indexedDB.open("gene-network-lab", 1);
  request.onupgradeneeded = () => request.result.createObjectStore("work").createIndex("time", "time");
  const database = await (window.labDatabase ??= finished(request));
  return database.transaction("work", "readwrite").objectStore("work");
}

function tab() {
  if (!sessionStorage.labTab) sessionStorage.labTab = Math.random().toString(36).slice(2);
  return sessionStorage.labTab;
}

async function load() {
  const store = await shelf();
  const own = await finished(store.get(tab()));
  const work = own ?? (await finished(store.index("time").openCursor(null, "prev")))?.value;
  return { ...work, games: sessionStorage.labGames };
}

// Games end with their tab, so that the next student at this computer starts afresh.
async function saveGames(games) {
  sessionStorage.labGames = games;
}

async function save(work) {
  const store = await shelf();
  await finished(store.put({ ...work, time: Date.now() }, tab()));
  const keys = await finished(store.index("time").getAllKeys());
  for (const key of keys.slice(0, -TABS_KEPT)) store.delete(key);
}

export default function ({ parentElement, data, setTriggerValue }) {
  const note = parentElement.querySelector("small");
  const failed = () => (note.textContent = "This browser is not keeping your work. Use Save.");
  if (!data.work) {
    load()
      .catch(failed)
      .then((work) => setTriggerValue("found", { now: work?.now, earlier: work?.earlier, games: work?.games }));
    return;
  }
  saveGames(data.games).catch(failed);
  if (note.kept !== data.work.now) {
    note.kept = data.work.now;
    note.textContent = "Keeping your work…";
    save(data.work).then(() => (note.textContent = "Your work is kept in this browser."), failed);
  }
}
