using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Suite;

/// <summary>
/// Lets a test record that it ran, since a host can run more than it reports, and misbehave on request.
/// SUITE_LOG names the record: a line of test, pid, BOBCAT_LANE and SUITE_DATABASE, with tabs between.
/// SUITE_FAULTS lists the faults to switch on, with commas between. Without any, every suite passes.
/// </summary>
public static class Probe
{
    static readonly string? Log = Environment.GetEnvironmentVariable("SUITE_LOG");

    public static string Lane => Environment.GetEnvironmentVariable("BOBCAT_LANE") ?? "-";

    public static bool Has(string fault) =>
        (Environment.GetEnvironmentVariable("SUITE_FAULTS") ?? "").Split(',').Contains(fault);

    public static void Ran(object owner, object? row = null, [CallerMemberName] string method = "") =>
        Record($"{owner.GetType().Name}.{method}{(row is null ? "" : $"({row})")}");

    public static void Record(string name)
    {
        if (Log is null)
            return;
        // .NET appends by seeking, which loses lines when several hosts write at once.
        var file = fopen(Log, "a");
        fputs($"{name}\t{Environment.ProcessId}\t{Lane}\t{Environment.GetEnvironmentVariable("SUITE_DATABASE")}\n", file);
        fclose(file);
    }

    /// <summary>Throws under the fault NAME, and the first time under NAME-once.</summary>
    public static void FailOn(string fault)
    {
        if (Strikes(fault))
            throw new BrokerUnreachableException($"planted {fault}");
    }

    public static void CrashOn(string fault)
    {
        if (!Strikes(fault))
            return;
        // Most frameworks capture Console.Error, and lose it with the process.
        Console.OpenStandardError().Write(System.Text.Encoding.UTF8.GetBytes($"planted {fault}\n"));
        Process.GetCurrentProcess().Kill();
    }

    /// <summary>Crashes late enough that the results so far have left the host.</summary>
    public static void CrashLateOn(string fault)
    {
        if (Has(fault))
            Thread.Sleep(700);
        CrashOn(fault);
    }

    public static void HangOn(string fault)
    {
        if (Strikes(fault))
            Thread.Sleep(Timeout.Infinite);
    }

    static bool assemblyStarted;

    /// <summary>Like many real assembly fixtures, this one can start only once in a process.</summary>
    public static void StartAssembly()
    {
        if (assemblyStarted)
            throw new InvalidOperationException("the assembly fixture was started twice");
        assemblyStarted = true;
        FailOn("assembly-setup");
    }

    public static void StopAssembly()
    {
        CrashLateOn("cleanup-crash");
        FailOn("assembly-cleanup");
    }

    /// <summary>Rows that differ between discovery and run, and between hosts.</summary>
    public static IEnumerable<object[]> VolatileRows() =>
    [
        ["guid", Guid.NewGuid().ToString()],
        ["clock", DateTime.UtcNow.Ticks.ToString()],
        ["lane", Lane],
        ["fixed", "always"],
    ];

    public static IEnumerable<object[]> ManyRows() =>
        Enumerable.Range(0, Has("many") ? 2100 : 2).Select(row => new object[] { row });

    static bool Strikes(string fault) => Has(fault) || (Has($"{fault}-once") && IsFirstTime(fault));

    static bool IsFirstTime(string fault)
    {
        var marker = $"{Log}.{fault}";
        var first = !File.Exists(marker);
        File.WriteAllText(marker, "");
        return first;
    }

    [DllImport("libc")] static extern nint fopen(string path, string mode);
    [DllImport("libc")] static extern int fputs(string text, nint file);
    [DllImport("libc")] static extern int fclose(nint file);
}

public class BrokerUnreachableException(string message) : Exception(message);

/// <summary>Row data that no framework can serialise, and that prints alike in every row.</summary>
public class Opaque(int number)
{
    public int Number() => number;
}
