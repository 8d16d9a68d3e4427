"""40 more model-labelled judgements, from five other trades. Changes to the prompt are tried on these alone."""

from benchmarks.judgement.cases import Case, Option, Trade, cases_of, note


def _lending() -> list[Case]:
    trade = Trade(
        "lending", "DecideLoan",
        "Approve the loan if the applicant has a steady income. Decline it if they have no income or unpaid debts.",
        (Option("Approve", "Approve the loan", "Pay out the money."),
         Option("Decline", "Decline the loan", "Send a letter of refusal.")),
        "Loan", "Applicant",
        {"sum": ("3000", "7500"), "months": ("12", "36"), "branch": ("ex:North", "ex:Harbour")}, (),
    )  # fmt: skip
    return cases_of(trade, [
        ("ex:PARTY ex:income ex:SteadySalary .", "PARTY, who applied for IT, has a steady salary."),
        ("ex:Job5 ex:heldBy ex:PARTY ; ex:term ex:Permanent .", "PARTY, who applied for IT, has a permanent job."),
        note("IT", "She has been paid every month for ten years as a teacher."),
        note("IT", "The payslips show a steady income."),
    ], [
        ("ex:PARTY ex:income ex:NoIncome .", "PARTY, who applied for IT, has no income."),
        ("ex:Debt5 ex:owedBy ex:PARTY ; ex:status ex:Unpaid .", "PARTY, who applied for IT, has an unpaid debt."),
        note("IT", "He lost his job and earns nothing at present."),
        note("IT", "Three earlier loans were never paid back."),
    ])  # fmt: skip


def _events() -> list[Case]:
    trade = Trade(
        "events", "PickVenue",
        "Hold the party in the garden if the weather will be fine. Move it to the hall if rain or storms are expected.",
        (Option("Garden", "Use the garden", "Set the tables on the lawn."),
         Option("Hall", "Use the hall", "Set the tables indoors.")),
        "Fete", "Town",
        {"guests": ("40", "85"), "host": ('"L. Berg"', '"T. Amin"'), "music": ("ex:Band", "ex:Disco")}, (),
    )  # fmt: skip
    return cases_of(trade, [
        ("ex:PARTY ex:forecast ex:Sunny .", "The forecast for PARTY, the town of IT, is sunny."),
        ('ex:Report2 ex:on ex:PARTY ; ex:says "warm and dry" .',
         "A report on PARTY, the town of IT, says warm and dry."),
        note("IT", "Fine weather is expected all day."),
        note("IT", "Blue skies and no wind are forecast."),
    ], [
        ("ex:PARTY ex:forecast ex:HeavyRain .", "The forecast for PARTY, the town of IT, is heavy rain."),
        ('ex:Report2 ex:on ex:PARTY ; ex:says "gales and hail" .',
         "A report on PARTY, the town of IT, says gales and hail."),
        note("IT", "A storm is expected that afternoon."),
        note("IT", "It will pour from morning to night."),
    ])  # fmt: skip


def _moderation() -> list[Case]:
    trade = Trade(
        "moderation", "ReviewPost",
        "Remove a post if it insults someone or is spam. Publish it if it is polite and on topic.",
        (Option("Remove", "Remove the post", "Delete it and warn the author."),
         Option("Publish", "Publish the post", "Show it in the forum.")),
        "Post", "Author",
        {"forum": ("ex:Cooking", "ex:Baking"), "words": ("35", "120"), "device": ('"phone"', '"web"')}, (),
    )  # fmt: skip
    return cases_of(trade, [
        ("ex:IT ex:tone ex:Insulting .", "The tone of IT is insulting."),
        ("ex:Scan6 ex:of ex:IT ; ex:result ex:Spam .", "A scan found that IT is spam."),
        note("IT", "It calls another member a stupid idiot."),
        note("IT", "Nothing but links to cheap watches, repeated twenty times."),
    ], [
        ("ex:IT ex:tone ex:Friendly .", "The tone of IT is friendly."),
        ('ex:Scan6 ex:of ex:IT ; ex:result "polite, on topic" .', "A scan found IT polite and on topic."),
        note("IT", "It thanks another member for a bread recipe."),
        note("IT", "A courteous question about oven temperatures."),
    ])  # fmt: skip


def _garage() -> list[Case]:
    trade = Trade(
        "garage", "CheckTyres",
        "Keep the tyres if they are in good shape. Replace them if they are worn or cut.",
        (Option("Keep", "Keep the tyres", "Hand the car back as it is."),
         Option("Replace", "Replace the tyres", "Fit a new set.")),
        "Visit", "Car",
        {"bay": ("1", "4"), "mechanic": ('"P. Silva"', '"K. Ito"'), "payment": ("ex:Card", "ex:Cash")}, (),
    )  # fmt: skip
    return cases_of(trade, [
        ("ex:PARTY ex:tyres ex:AlmostNew .", "The tyres of PARTY, the car of IT, are almost new."),
        ('ex:Test1 ex:of ex:PARTY ; ex:finding "tyres in good shape" .', "A test found the tyres of IT in good shape."),
        note("IT", "Deep tread all round and no damage."),
        note("IT", "The tyres were fitted last month and look perfect."),
    ], [
        ("ex:PARTY ex:tyres ex:WornOut .", "The tyres of PARTY, the car of IT, are worn out."),
        ('ex:Test1 ex:of ex:PARTY ; ex:finding "deep cut in a tyre" .', "A test found a deep cut in a tyre of IT."),
        note("IT", "The tread is gone and the wires show through."),
        note("IT", "Both front tyres are badly worn."),
    ])  # fmt: skip


def _mailroom() -> list[Case]:
    trade = Trade(
        "mailroom", "ChoosePostage",
        "Send a letter by courier if it is urgent. Use the ordinary post if it can wait.",
        (Option("Courier", "Send by courier", "It arrives within hours."),
         Option("Post", "Send by ordinary post", "It arrives within a week.")),
        "Letter", "Sender",
        {"grams": ("20", "90"), "city": ("ex:York", "ex:Bath"), "envelope": ('"C4"', '"C5"')}, (),
    )  # fmt: skip
    return cases_of(trade, [
        ("ex:IT ex:priority ex:Urgent .", "The priority of IT is urgent."),
        ('ex:Slip3 ex:on ex:IT ; ex:says "needed today" .', "A slip on IT says: needed today."),
        note("IT", "The court must have this by tonight."),
        note("IT", "Very urgent, please hurry."),
    ], [
        ("ex:IT ex:priority ex:Low .", "The priority of IT is low."),
        ('ex:Slip3 ex:on ex:IT ; ex:says "no hurry" .', "A slip on IT says: no hurry."),
        note("IT", "Any time next month is fine."),
        note("IT", "Just a copy for their files, it can wait."),
    ])  # fmt: skip


PRACTICE = [*_lending(), *_events(), *_moderation(), *_garage(), *_mailroom()]
