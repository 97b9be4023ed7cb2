import { isWorthReading } from "../../model/files/import_report.ts";

export interface ChosenFile {
  name: string;
  /** The file was found in a dropped folder, and was not chosen by itself. */
  inFolder: boolean;
  /** The file, or the reason why it cannot be read. */
  file: File | Error;
}

export function chosen(file: File): ChosenFile {
  return { name: file.name, inFolder: false, file };
}

/** The dropped files, and those below the dropped folders. Call it within the drop event. */
export async function droppedFiles({ items }: DataTransfer): Promise<ChosenFile[]> {
  const found = Array.from(items, (item) => {
    const entry = item.webkitGetAsEntry();
    if (entry?.isDirectory) return filesBelow(entry);
    const file = item.getAsFile();
    return file ? [chosen(file)] : [];
  });
  return (await Promise.all(found)).flat();
}

async function filesBelow(entry: FileSystemEntry): Promise<ChosenFile[]> {
  const place = { name: entry.fullPath.slice(1), inFolder: true };
  try {
    if (entry.isFile) {
      const file = await new Promise<File>((...ends) =>
        (entry as FileSystemFileEntry).file(...ends)
      );
      return [{ ...place, file }];
    }
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    const files: ChosenFile[][] = [];
    // A folder is listed a hundred entries at a time.
    while (true) {
      const entries = await new Promise<FileSystemEntry[]>((...ends) =>
        reader.readEntries(...ends)
      );
      if (entries.length === 0) return files.flat().sort((a, b) => a.name.localeCompare(b.name));
      for (const child of entries) {
        if (isWorthReading(child.name)) files.push(await filesBelow(child));
      }
    }
  } catch (error) {
    return [{ ...place, file: error as Error }];
  }
}
