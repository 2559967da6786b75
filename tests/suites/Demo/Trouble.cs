namespace Shop;

/// <summary>
/// Stands in for the bad days of an integration suite. With DEMO_TROUBLE naming a folder, each kind of
/// trouble strikes once and leaves a mark there; without it, the suite simply passes.
/// </summary>
static class Trouble
{
    public static bool Strikes(string kind)
    {
        if (Environment.GetEnvironmentVariable("DEMO_TROUBLE") is not { Length: > 0 } folder)
            return false;
        var mark = Path.Combine(Directory.CreateDirectory(folder).FullName, kind);
        var first = !File.Exists(mark);
        File.WriteAllText(mark, "");
        return first;
    }
}
