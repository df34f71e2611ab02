// Turns what someone picks or drops into files with paths. Hidden files and folders, such as .git, are left out.

/** The server's limits for one extension. */
export const MAX_FILES = 1000;
export const MAX_BYTES = 16 * 1024 * 1024;

export interface Picked {
  files: { path: string; file: File }[];
  /** If they are all of one folder: its name, which the paths leave out. */
  folder?: string;
}

const isHidden = (path: string) => path.split("/").some((part) => part.startsWith("."));

function gathered(all: Picked["files"]): Picked {
  const [folder] = all[0]?.path.split("/") ?? [];
  const isOneFolder = folder !== undefined && all.every(({ path }) => path.startsWith(`${folder}/`));
  const files = all.map(({ path, file }) => ({
    path: isOneFolder ? path.slice(folder.length + 1) : path,
    file,
  }));
  return { files: files.filter(({ path }) => !isHidden(path)), folder: isOneFolder ? folder : undefined };
}

export function fromInput(list: FileList | null): Picked {
  return gathered(Array.from(list ?? [], (file) => ({ path: file.webkitRelativePath || file.name, file })));
}

/** Call it within the drop event, after which the browser takes the items back. It stops just past the limit. */
export async function fromDrop({ items, files }: DataTransfer): Promise<Picked> {
  const waiting = Array.from(items).flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (waiting.length === 0) return fromInput(files);
  const found: Picked["files"] = [];
  for (let entry; found.length <= MAX_FILES && (entry = waiting.shift());) {
    if (isHidden(entry.name)) continue;
    if (entry.isDirectory) waiting.push(...(await entriesOf(entry as FileSystemDirectoryEntry)));
    else found.push({ path: entry.fullPath.slice(1), file: await fileOf(entry as FileSystemFileEntry) });
  }
  return gathered(found);
}

const fileOf = (entry: FileSystemFileEntry) =>
  new Promise<File>((resolve, reject) => entry.file(resolve, reject));

/** A reader gives a folder's entries a batch at a time. */
async function entriesOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const [reader, entries] = [folder.createReader(), [] as FileSystemEntry[]];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    entries.push(...batch);
    if (batch.length === 0 || entries.length > 2 * MAX_FILES) return entries;
  }
}

export function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(";base64,")[1] ?? "");
    reader.onerror = () => reject(new Error(`The browser cannot read ${file.name}. Choose it again.`));
    reader.readAsDataURL(file);
  });
}
