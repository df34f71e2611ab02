// The .meta files of the Unity package. Unity cannot write them in a package from git, and ignores a file without one.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Innkeep.Tests;

internal static class UnityPackage
{
    public static string Root { get; } = Path.Combine(Program.Repository, "sdk/csharp");

    /// <summary>All that Unity sees: it passes over names that begin with a dot or end with a tilde.</summary>
    public static IEnumerable<string> Visible(string folder) => Directory.GetFileSystemEntries(folder)
        .Where(path => !Path.GetFileName(path).StartsWith('.') && !path.EndsWith('~'))
        .SelectMany(path => Directory.Exists(path) ? Visible(path).Append(path) : [path]);

    public static bool IsMeta(string path) => path.EndsWith(".meta", StringComparison.Ordinal);

    /// <summary>One that exists is never written again, so move it along with its file.</summary>
    public static void WriteMetas()
    {
        foreach (string path in Visible(Root).Where(path => !IsMeta(path) && !File.Exists($"{path}.meta")).ToList())
        {
            string folder = Directory.Exists(path) ? "folderAsset: yes\n" : "";
            string importer = Path.GetExtension(path) switch
            {
                ".cs" => "MonoImporter",
                ".asmdef" => "AssemblyDefinitionImporter",
                ".json" => "PackageManifestImporter",
                ".md" => "TextScriptImporter",
                _ => "DefaultImporter",
            };
            string version = importer == "MonoImporter" ? "  serializedVersion: 2\n" : "";
            File.WriteAllText($"{path}.meta",
                $"fileFormatVersion: 2\nguid: {Guid.NewGuid():N}\n{folder}{importer}:\n  externalObjects: {{}}\n{version}");
        }
    }
}
