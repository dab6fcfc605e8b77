// The files in a drop, which may hold folders.

const promised = (ask) => new Promise(ask);

async function filesOf(entry) {
  if (entry.isFile) return [await promised((...answers) => entry.file(...answers))];
  const reader = entry.createReader();
  const inside = [];
  // Chromium gives a hundred entries at a time.
  for (let some; (some = await promised((...answers) => reader.readEntries(...answers))).length; ) inside.push(...some);
  return (await Promise.all(inside.filter(({ name }) => !name.startsWith(".")).map(filesOf))).flat();
}

/** Call it during the event, as the browser empties `transfer` afterwards. */
export async function droppedFiles(transfer) {
  const parts = [...transfer.items].filter(({ kind }) => kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesOf(entry) : item.getAsFile();
  });
  return (await Promise.all(parts)).flat();
}
