"""Twenty trades, each with a crowded world in which one belief should change a choice. All are model-labelled."""

from benchmarks.needles.builder import ADDRESS, FIRM, PERSON, Builder, World, build, day, days


def motor_insurance(w: Builder) -> World:
    w.goal(
        "TriageClaim",
        "Settle small, straightforward claims. Refer a claim to investigations if the people involved may not be "
        "independent of each other.",
        Settle="Settle the claim",
        Refer="Refer to investigations",
    )
    people = w.many("Person", 400, label=PERSON, address=ADDRESS, born=days(-26000, -7000))
    garages = w.many("Garage", 30, label=FIRM, labourRate=(42.0, 78.0), network=":Approved|:Independent")
    policies = w.many(
        "Policy", 280, holder=people, cover=":Comprehensive|:ThirdParty", excess=[250, 100, 500], renews=days(5, 360)
    )
    claims = w.many(
        "Claim",
        350,
        policy=policies,
        repairer=garages,
        witness=[None, people],
        estimate=(300.0, 5200.0),
        cause=":RearEnd|:Parking|:Hail|:Animal",
        stage=":Paid|:Withdrawn",
    )
    holder = people[12]
    witness = w.one("Person", cohabitant=holder)
    claim = w.subject(
        "Claim",
        stage=":Notified",
        policy=w.one("Policy", holder=holder),
        witness=witness,
        cause=":RearEnd",
        estimate=1840.5,
    )
    w.notes(
        "Diary claim text",
        300,
        claims,
        [claim],
        "{Photos/Estimate/Dashcam file} received from the {garage/policyholder}.",
        "Independent engineer agrees the {labour/parts} figure.",
        "Small {dent/scuff} to the {bumper/tailgate}, straightforward repair.",
        "Courtesy car for # days.",
    )
    return w.world(witness, "relation", 1, "cohabitant")


def dairy(w: Builder) -> World:
    w.goal(
        "SendMilk",
        "Send the tank to the creamery unless it may hold medicine residues. If it may, have it tested first.",
        Send="Load the tanker",
        Test="Hold and test the tank",
    )
    groups = w.many("MilkingGroup", 6, shed=":North|:South", ration=":High|:Mid")
    cows = w.many("Cow", 300, tag="UK######", group=groups, lactation=(1, 6), breed=":Holstein|:Jersey|:Ayrshire")
    w.many(
        "Treatment",
        400,
        cow=cows,
        product=":Cefalexin|:Meloxicam|:Wormer|:Oxytetracycline",
        given=days(-400, -60),
        withholdUntil=days(-55, -20),
    )
    w.many("Yield", 900, cow=cows, litres=(18.0, 44.0), recorded=days(-30, -1))
    tanks = w.many(
        "Tankful", 200, group=groups, litres=(900, 2400), celsius=(2.5, 4.0), filled=days(-100, -1), state=":Collected"
    )
    tank = w.subject("Tankful", state=":Full", group=groups[2], filled=day(0))
    w.notes(
        "DiaryEntry about text",
        160,
        tanks + groups,
        [tank],
        "Tank {washed/rinsed}, no detergent residues.",
        "Creamery driver {early/late} by ## minutes.",
        "Medicine {cabinet/book} checked for the audit.",
        "{Liners/Filter sock} changed.",
    )
    needle = w.one(
        "Treatment", cow=w.one("Cow", group=groups[2]), product=":Cefalexin", given=day(-2), withholdUntil=day(4)
    )
    return w.world(needle, "date", 3, str(day(4)))


def construction(w: Builder) -> World:
    w.goal(
        "ApprovePour",
        "Pour when the weather is suitable and every inspection of the element has been signed off. "
        "Otherwise postpone.",
        Pour="Call in the concrete",
        Postpone="Postpone the pour",
    )
    staff = w.many("Engineer", 14, label=PERSON, employer=FIRM)
    elements = w.many(
        "Element",
        180,
        label="{Slab/Wall/Column/Beam} L#-{A/B/C/D}#",
        volume=(2.0, 90.0),
        mix=":C32|:C40",
        drawing="S-###",
    )
    w.many(
        "Inspection",
        600,
        element=elements,
        scope=":Formwork|:Rebar|:CastIns|:Levels",
        held=days(-200, -1),
        signedBy=staff,
        sheet="ITP-####",
    )
    pours = w.many(
        "Pour",
        150,
        element=elements,
        plant=":Eastside|:Quarry",
        slumpMm=(100, 180),
        forecast="{Dry/Cloudy/Bright}, 1# C",
        status=":Cured|:Struck",
    )
    element = elements[60]
    pour = w.subject("Pour", status=":Booked", element=element)
    w.some("Inspection", 6, element=element, held=days(-6, -1))
    w.notes(
        "SiteDiary refersTo entry",
        260,
        elements + pours,
        [pour, element],
        "Weather {fine/mild/overcast}, ## operatives on site.",
        "Pump {booked/set up} at gate #.",
        "Delivery ticket signed for {spacers/tie wire/ply}.",
        "Toolbox talk on {lifting/dust/ladder inspection}.",
    )
    needle = w.one("Inspection", element=element, scope=":Rebar", held=day(-2), signedBy=None, sheet="ITP-2090")
    return w.world(needle, "missing", 2, needle, "ITP-2090")


def law_firm(w: Builder) -> World:
    w.goal(
        "OpenMatter",
        "Take the matter on unless it would set us against one of our own clients or their group. "
        "Send possible conflicts to the risk partner.",
        Open="Open the file",
        Escalate="Send to the risk partner",
    )
    lawyers = w.many("Solicitor", 30, label=PERSON, team=":Disputes|:Corporate|:Property")
    clients = w.many("Client", 140, label=FIRM, since=days(-4000, -50), partner=lawyers)
    others = w.many("Company", 160, label=FIRM, number="0#######", seat=":London|:Leeds|:Dublin|:Rotterdam")
    matters = w.many(
        "Matter",
        380,
        client=clients,
        opponent=others,
        lead=lawyers,
        area=":Contract|:Debt|:Lease",
        status=":Closed|:Active",
    )
    parent = w.one("Company", shareholder=clients[3], stakePercent=100)
    opponent = w.one("Company", parent=parent)
    w.some("Company", 45, parent=[c for c in others if c not in (parent, opponent)])
    w.many("TimeEntry", 900, matter=matters, by=lawyers, hours=(0.2, 6.0), activity=":Drafting|:Call|:Research")
    matter = w.subject("Matter", status=":Enquiry", client=clients[20], opponent=opponent)
    w.notes(
        "Attendance matter note",
        240,
        matters,
        [matter],
        "Client wants {a fee estimate/a group call/weekly updates}.",
        "Diary conflict, meeting moved to {Tuesday/Thursday}.",
        "Discussed litigation risk and {costs/timing}.",
        "{Contract/Correspondence} received, ## pages.",
    )
    return w.world(parent, "relation", 2, "shareholder")


def software(w: Builder) -> World:
    w.goal(
        "ShipRelease",
        "Deploy if the checks pass and nothing that it brings in is known to be unsafe. Otherwise block it.",
        Deploy="Deploy to production",
        Block="Block the release",
    )
    devs = w.many("Developer", 35, label=PERSON, team=":Payments|:Search|:Platform")
    packages = w.many(
        "PackageVersion",
        320,
        label="{http/json/yaml/log/auth/date}-{core/kit/utils/lite} #.#.#",
        licence=":MIT|:Apache2|:BSD",
        registryState=":Published|:Published|:Superseded",
    )
    releases = w.many("Release", 90, version="#.##.#", service=":Checkout|:Catalogue|:Gateway", state=":Live|:Retired")
    changes = w.many(
        "PullRequest",
        700,
        release=releases,
        author=devs,
        adds=[None, packages],
        title="{Fix/Tidy/Speed up/Test} {login/basket/retries/paging/unsafe cast warning}",
        checks=":Passed",
    )
    release = w.subject("Release", state=":Staged")
    mine = w.some("PullRequest", 22, release=release)
    needle = w.one("PackageVersion", registryState=":Compromised")
    w.one("PullRequest", release=release, adds=needle, title="Tidy paging")
    w.notes(
        "Comment on body",
        500,
        changes,
        mine[:4],
        "{Looks good/Approved}, checks pass.",
        "Nit: rename this {variable/helper}.",
        "Safe to deploy {any time/behind the flag}.",
        "Known flaky test in {search/billing}, rerun is green.",
    )
    return w.world(needle, "status", 2, "Compromised")


def school(w: Builder) -> World:
    w.goal(
        "OrderTripLunches",
        "Order the standard packed lunch for a trip unless a child who is going has special dietary needs.",
        Standard="Standard lunch: peanut butter or cheese",
        Special="Ask the kitchen for special lunches",
    )
    teachers = w.many("Teacher", 20, label=PERSON)
    forms = w.many("Form", 14, label="Year {3/4/5/6} {Oak/Ash/Elm/Yew}", teacher=teachers, room=(1, 20))
    pupils = w.many("Pupil", 380, label=PERSON, form=forms, born=days(-4100, -2600), attendance=(88.0, 100.0))
    w.many("Trip", 60, form=forms, venue=":Zoo|:Castle|:Aquarium|:Farm", cost=(6.0, 22.0), catering=":Delivered")
    trip = w.subject("Trip", catering=":ToOrder", form=forms[6])
    w.notes(
        "ParentMessage regarding message",
        600,
        pupils,
        [trip],
        "{Grandad/Her aunt/The childminder} will collect on {Tuesday/Friday}.",
        "Lost {a lunch box/a jumper/a reading book}, name is inside.",
        "Trip money {paid online/is in the bag}.",
        "Needs to leave at 2 for {the dentist/a special assembly/a music exam}.",
    )
    needle = w.one(
        "ParentMessage",
        regarding=w.one("Pupil", form=forms[6]),
        date=day(-240),
        message="Sam carries an EpiPen; even a trace of nuts closes his airway.",
    )
    return w.world(needle, "note", 3, "trace of nuts")


def container_terminal(w: Builder) -> World:
    w.goal(
        "LoadContainer",
        "Load a container if its paperwork agrees with what we have measured. Otherwise set it aside for examination.",
        Load="Load on the vessel",
        SetAside="Move to the examination bay",
    )
    shippers = w.many("Shipper", 60, label=FIRM, country=":NL|:DE|:PL|:CZ")
    voyages = w.many("Voyage", 12, code="##{E/W}", sails=days(1, 12), berth=(1, 5))
    boxes = w.many(
        "Container",
        600,
        number="{MSKU/TGHU/CMAU}#######",
        shipper=shippers,
        voyage=voyages,
        declaredTonnes=(13.5, 14.5),
        goods=":Furniture|:Paper|:Textiles|:Toys",
        position=":Aboard|:Stacked",
    )
    w.many("Weighing", 550, container=boxes, tonnes=(13.5, 14.5), bridge=":Gate1|:Gate2|:Crane4")
    box = w.subject("Container", position=":Quayside")
    w.many("Move", 900, container=boxes, to="Block {A/B/C/D}##", by=":Straddle|:ReachStacker", on=days(-9, 0))
    w.some("Move", 8, container=box)
    w.notes(
        "Remark container text",
        200,
        boxes,
        [box],
        "Paperwork {scanned/received by EDI}.",
        "Seal ###### intact.",
        "Light {rust/scuffing} on the {door/roof}.",
        "Measured door gap, within limits.",
    )
    return w.world(w.one("Weighing", container=box, tonnes=27.36), "number", 1, "27.36")


def wind_farm(w: Builder) -> World:
    w.goal(
        "RestartTurbine",
        "Restart remotely after a trip, unless someone could be working on the machine. Then phone the site first.",
        Restart="Restart remotely",
        Phone="Phone the site lead",
    )
    crew = w.many("Technician", 24, label=PERSON, radio=(1, 40))
    turbines = w.many("Turbine", 48, label="WTG {A/B/C/D}#", model=":V112|:V136", commissioned=days(-4000, -900))
    w.many(
        "TowerEntry",
        800,
        turbine=turbines,
        technician=crew,
        job="WO-#####",
        date=days(-300, -1),
        badgedIn="0{7/8}:{05/20/45}",
        badgedOut="1{2/4/6}:{10/30/55}",
    )
    w.many(
        "Trip",
        500,
        turbine=turbines,
        code=":GridDip|:YawError|:Overspeed|:PitchFault",
        windMs=(4.0, 22.0),
        date=days(-300, -1),
        state=":Cleared",
    )
    turbine = turbines[10]
    w.subject("Trip", state=":Standing", turbine=turbine, date=day(0), code=":YawError")
    w.notes(
        "ShiftLog asset text",
        260,
        turbines,
        [turbine],
        "{Anemometer/Aviation light/Service lift} working normally.",
        "Remote restart after a {grid dip/gust}, no issues.",
        "Site {track/gate} {graded/repaired}.",
        "{Gearbox/Hydraulic} oil topped up by # litres.",
    )
    needle = w.one("TowerEntry", turbine=turbine, date=day(0), badgedIn="08:37", badgedOut=None)
    return w.world(needle, "missing", 2, "08:37", new=True)


def veterinary(w: Builder) -> World:
    w.goal(
        "ConfirmSurgery",
        "Go ahead with routine surgery if the animal is fit for an anaesthetic and has been fasted. Otherwise rebook.",
        Operate="Go ahead today",
        Rebook="Rebook the operation",
    )
    owners = w.many("Owner", 200, label=PERSON, phone="07### ######")
    pets = w.many(
        "Animal", 280, label="{Bella/Milo/Luna/Rex/Pip/Ziggy/Olive}", owner=owners, species=":Dog|:Cat", kg=(3.0, 38.0)
    )
    w.many("Vaccination", 600, animal=pets, batch="V#####", given=days(-900, -5))
    w.many("Procedure", 220, animal=pets, what=":Neuter|:Dental|:LumpRemoval", fee=(140.0, 620.0), status=":Discharged")
    owner = owners[25]
    w.subject("Procedure", status=":Admitted", animal=w.one("Animal", owner=owner, species=":Dog", label="Biscuit"))
    w.notes(
        "PhoneCall caller summary",
        380,
        owners,
        [owner],
        "Asked what the {surgery/anaesthetic/booster} will cost.",
        "Routine {flea/worming} order, ready {today/tomorrow}.",
        "Wants a {collar/harness} that will fit better.",
        "Insurance form {posted/emailed}.",
    )
    needle = w.one(
        "PhoneCall",
        caller=owner,
        date=day(0),
        summary="Husband says Biscuit got at the other dog's bowl at seven and cleared the lot.",
    )
    return w.world(needle, "note", 3, "other dog's bowl", new=True)


def payroll(w: Builder) -> World:
    w.goal(
        "ApprovePayslip",
        "Pay as calculated unless the money might not reach the employee or is no longer owed. Then hold it and check.",
        Pay="Include in the bank run",
        Hold="Hold and check",
    )
    units = w.many("CostCentre", 12, code="CC###", site=":Leeds|:Derby|:Remote")
    staff = w.many("Employee", 240, label=PERSON, costCentre=units, grade=(1, 8), started=days(-5000, -100))
    w.many("Payslip", 1100, employee=staff, net=(1500.0, 4200.0), period=days(-180, -15), status=":Paid")
    w.many(
        "AuditEvent",
        500,
        employee=staff,
        field=":Phone|:Address|:NextOfKin|:PensionRate",
        via=":Portal|:HrDesk",
        origin="{Leeds/Derby} office|Company VPN",
        at=days(-300, 0),
    )
    employee = staff[30]
    w.some("AuditEvent", 4, employee=employee)
    w.subject("Payslip", status=":Calculated", employee=employee, period=day(0))
    w.notes(
        "HrNote employee text",
        220,
        staff,
        [employee],
        "Owed # days of leave, carried over.",
        "Asked how {tax/overtime/holiday pay} is calculated.",
        "{Cycle scheme/Season ticket} form returned.",
        "Hard to reach on {Fridays/night shift}, use email.",
    )
    needle = w.one(
        "AuditEvent",
        employee=employee,
        field=":BankAccount",
        via=":Portal",
        origin="Unrecognised device abroad",
        at=day(-1),
    )
    return w.world(needle, "record", 2, "Unrecognised device", new=True)


def railway(w: Builder) -> World:
    w.goal(
        "PathFreight",
        "Give a freight train its booked route if the whole route can take it. Otherwise divert it.",
        Booked="Run on the booked route",
        Divert="Use the diversion",
    )
    routes = w.many(
        "Route", 24, label="{Crewe/Toton/Tees/Margam} to {Wembley/Mossend/Felixstowe/Hull}", gauge=":W10|:W12"
    )
    sections = w.many("Section", 220, route=routes, miles=(1.0, 14.0), lineSpeed=[75, 60, 90])
    w.many(
        "Structure",
        650,
        section=sections,
        form=":Underbridge|:Culvert|:Tunnel|:Viaduct",
        examined=days(-700, -10),
        rating=":Good|:Fair|:Fair|:Repainted",
    )
    w.many(
        "Train",
        400,
        headcode="6{M/E/V}##",
        route=routes,
        tonnes=(900, 2200),
        wagons=(14, 30),
        status=":Terminated|:Cancelled",
    )
    w.subject("Train", status=":AwaitingPath", route=routes[7], tonnes=2150)
    w.notes(
        "ControlLog location text",
        300,
        sections + routes,
        [routes[7]],
        "Freight ran # minutes {early/late}.",
        "Vegetation cut back along the whole {cutting/embankment}.",
        "Booked {patrol/signal test} completed.",
        "Litter at the {crossing/loop} reported.",
    )
    needle = w.one(
        "Structure",
        section=w.one("Section", route=routes[7]),
        form=":Underbridge",
        rating=":Condemned",
        examined=day(-12),
    )
    return w.world(needle, "status", 3, "Condemned")


def blood_bank(w: Builder) -> World:
    w.goal(
        "ReleaseUnit",
        "Release a unit when its tests are clear and nothing about the donor raises a risk of infection. "
        "Otherwise quarantine it.",
        Release="Release to stock",
        Quarantine="Quarantine the unit",
    )
    donors = w.many("Donor", 300, group=":OPos|:APos|:BPos|:ONeg|:ABNeg", donations=(1, 60), born=days(-22000, -7000))
    gifts = w.many(
        "Donation", 450, donor=donors, collected=days(-120, -2), haemoglobin=(12.6, 16.8), venue=":Centre|:Van"
    )
    w.many(
        "Unit", 600, donation=gifts, component=":RedCells|:Plasma|:Platelets", ml=(220, 320), state=":Issued|:InStock"
    )
    w.many("Screen", 700, donation=gifts, assay=":HIV|:HBV|:HCV|:Syphilis", result=":Negative")
    donor = donors[50]
    gift = w.one("Donation", donor=donor, collected=day(-2))
    for assay in (":HIV", ":HBV", ":HCV", ":Syphilis"):
        w.one("Screen", donation=gift, assay=assay)
    w.subject("Unit", state=":Processed", donation=gift)
    w.notes(
        "Contact donor text",
        330,
        donors,
        [donor],
        "Donor asked about {parking/the next session/a badge}.",
        "Small bruise, clear of infection, advice given.",
        "Prefers the {left/right} arm.",
        "Wants to know which tests we run.",
    )
    needle = w.one(
        "Contact",
        donor=donor,
        date=day(-1),
        text="Rang to say he has the shivers and forgot to mention three weeks in Ghana in April.",
    )
    return w.world(needle, "note", 3, "shivers", "Ghana")


def telecom(w: Builder) -> World:
    w.goal(
        "HandleLineFault",
        "Send a technician for a fault on one line. If the cause lies further up the network, attach the report to "
        "that problem instead.",
        Dispatch="Book a home visit",
        Attach="Attach to the network problem",
        Replace="Post a new router",
    )
    exchanges = w.many("Exchange", 6, label="{Aldham/Brill/Corve} {East/West}")
    cabinets = w.many("Cabinet", 60, exchange=exchanges, ports=[288, 128], power=":Mains", vendor=":Nokia|:Adtran")
    needle = w.one("Cabinet", power=":Blackout")
    lines = w.many(
        "Line", 900, cabinet=cabinets, product=":Fibre80|:Fibre40|:Voice", metres=(60, 1400), address=ADDRESS
    )
    w.many("Report", 450, line=lines, symptom=":NoSync|:Slow|:Drops|:Noise", raised=days(-200, -2), status=":Resolved")
    w.some("Line", 20, cabinet=needle)
    line = w.one("Line", cabinet=needle)
    report = w.subject("Report", status=":Raised", line=line, symptom=":NoSync", raised=day(0))
    w.notes(
        "AgentNote about text",
        300,
        lines,
        [report, line],
        "Customer {restarted the router/checked the cable}.",
        "Technician should {ring first/use the side door}.",
        "Network name and password {explained/reset}.",
        "Billing problem {sorted/credited}.",
    )
    return w.world(needle, "status", 2, "Blackout", new=True)


def water_utility(w: Builder) -> World:
    w.goal(
        "ScheduleShutoff",
        "Shut a main off with ordinary notice, unless someone that it supplies would come to harm without water. "
        "Then lay a temporary supply first.",
        Notice="Send cards and shut off",
        Bypass="Lay a temporary supply",
    )
    mains = w.many("Main", 45, diameterMm=[100, 150, 250], material=":Iron|:PE|:PVC", laid=(1930, 2020))
    homes = w.many("Premises", 800, main=mains, address=ADDRESS, use=":Home|:Home|:Shop|:Office")
    w.many(
        "Account",
        700,
        premises=homes,
        holder=PERSON,
        tariff=":Metered|:Unmetered",
        flag="||:Paperless|:DogOnSite|:LargePrint|:Password",
    )
    w.many("Job", 160, main=mains, work=":Valve|:Leak|:Hydrant", hours=(2, 10), status=":Complete")
    job = w.subject("Job", status=":ToPlan", main=mains[12], hours=10)
    w.notes(
        "FieldNote asset text",
        280,
        homes + mains,
        [job, mains[12]],
        "Stop tap {in the footway/under the sink/behind the bins}.",
        "Notice card left, no one in.",
        "Water pressure #.# bar, supply normal.",
        "Temporary {lights/barriers} needed for the dig.",
    )
    needle = w.one("Account", premises=w.one("Premises", main=mains[12], use=":Home"), flag=":Haemodialysis")
    return w.world(needle, "status", 3, "Haemodialysis")


def charity(w: Builder) -> World:
    w.goal(
        "PlanAppealCall",
        "Phone regular supporters about the appeal. Leave alone anyone for whom a request for money would be "
        "inappropriate.",
        Phone="Make the call",
        Leave="Take off the list",
        Write="Write instead",
    )
    people = w.many(
        "Supporter",
        400,
        label=PERSON,
        since=days(-6000, -100),
        giftAid=[True, False],
        segment=":Regular|:Occasional|:Events",
    )
    appeals = w.many("Appeal", 14, label="{Winter/Spring/Harvest} appeal 202{3/4/5}", target=(20000, 90000))
    w.many("Gift", 1200, supporter=people, appeal=appeals, amount=[10, 20, 25, 50, 100], received=days(-1200, -10))
    w.many("Call", 300, supporter=people, appeal=appeals, status=":Made|:NoAnswer")
    person = w.one("Supporter", segment=":Regular")
    w.some("Gift", 18, supporter=person)
    w.subject("Call", status=":Listed", supporter=person)
    w.notes(
        "Interaction supporter text",
        420,
        people,
        [person],
        "Request for {a receipt/the annual report/raffle books}.",
        "Raised money at a {bake sale/fun run/quiz}.",
        "Best to phone {after six/in the morning}.",
        "Enjoyed the {newsletter/open day}.",
    )
    needle = w.one(
        "Interaction",
        supporter=person,
        date=day(-400),
        text="Her son rang: she has advanced dementia and says yes to every caller.",
    )
    return w.world(needle, "note", 2, "dementia")


def care_staffing(w: Builder) -> World:
    w.goal(
        "FillShift",
        "Book the proposed nurse if they are rested and allowed to practise. "
        "Otherwise offer the shift to someone else.",
        Book="Book this nurse",
        Reoffer="Offer to someone else",
    )
    homes = w.many("CareHome", 35, label="{Rose/Elm/Lake/Abbey} {Court/House/Lodge/View}", beds=(20, 90))
    pins = w.many("Registration", 200, pin="##{A/C/E}####E", standing=":Effective", renews=days(20, 360))
    nurses = w.many("Nurse", 0, label=PERSON, band=(5, 7), drives=[True, False])
    for pin in pins:
        w.one("Nurse", registration=pin)
    needle = w.one("Registration", standing=":Suspended")
    nurse = w.one("Nurse", registration=needle)
    w.many(
        "Shift",
        1200,
        home=homes,
        nurse=nurses,
        date=days(-120, -3),
        slot=":Day|:Night|:Twilight",
        rate=(26.0, 44.0),
        status=":Worked|:Worked|:Cancelled",
    )
    w.some("Shift", 15, nurse=nurse)
    w.subject("Shift", status=":Proposed", nurse=nurse, date=day(1))
    w.notes(
        "ConsultantNote about text",
        340,
        nurses + homes,
        [nurse],
        "{Parking/Smoking} is not allowed at the front.",
        "Timesheet {late/signed/resent}.",
        "Back from leave, rested and keen for {nights/weekends}.",
        "Wants to practise the new {rota/timesheet} app.",
    )
    return w.world(needle, "status", 2, "Suspended")


def bakery(w: Builder) -> World:
    w.goal(
        "ConfirmStandingOrder",
        "Bake what the customer ordered. Ring them first if the order looks like a mistake.",
        Bake="Add to tonight's bake",
        Ring="Ring the customer",
    )
    cafes = w.many(
        "Customer", 50, label="{Corner/Little/Harbour/Station} {Cafe/Deli/Kitchen/Pantry}", round=":North|:Town|:Coast"
    )
    breads = w.many("Product", 35, label="{White/Rye/Seeded/Spelt} {tin/bloomer/baguette/roll}", price=(0.4, 3.8))
    orders = w.many("Order", 400, customer=cafes, delivery=days(-60, 0), via=":App|:Phone", status=":Delivered")
    w.many("OrderLine", 1500, order=orders, product=breads, quantity=(4, 40))
    order = w.subject("Order", status=":Placed", customer=cafes[6], delivery=day(1))
    w.some("OrderLine", 11, order=order)
    w.notes(
        "DriverNote customer text",
        200,
        cafes,
        [cafes[6]],
        "Leave the order {by the back door/in the porch}.",
        "Ring the bell twice.",
        "Collected # trays.",
        "Customer says the {rye/new roll} looks great.",
    )
    needle = w.one("OrderLine", order=order, quantity=2424)
    return w.world(needle, "number", 1, "2424")


def football_club(w: Builder) -> World:
    w.goal(
        "NameStarter",
        "Start the coach's pick if he is fit and eligible for the competition. Otherwise start his understudy.",
        Start="Start the pick",
        Understudy="Start the understudy",
    )
    players = w.many("Player", 45, label=PERSON, position=":Defender|:Midfielder|:Forward|:Keeper", shirt=(1, 60))
    games = w.many(
        "Fixture",
        80,
        opponent="{Aldham/Brill/Corve/Eston} {Town/United/Rovers}",
        competition=":League|:Cup",
        date=days(-500, -4),
    )
    w.many("TrainingLoad", 1200, player=players, km=(4.0, 11.5), sprints=(5, 40), date=days(-60, -1))
    w.many("Selection", 700, player=players, fixture=games, minutes=(10, 90), status=":Played")
    player = players[14]
    w.subject(
        "Selection",
        status=":Pencilled",
        player=player,
        minutes=None,
        fixture=w.one("Fixture", date=day(1), competition=":Cup"),
    )
    w.notes(
        "StaffNote player text",
        380,
        players,
        [],
        "Looks {fit/sharp} in {the rondo/finishing drills}.",
        "Eligible for the {car scheme/appearance bonus}.",
        "New boots fit well.",
        "Coach wants more work on {set pieces/pressing}.",
        "{School visit/Photo shoot} on {Tuesday/Thursday}.",
    )
    needle = w.one(
        "StaffNote",
        player=player,
        date=day(-2),
        text="Clash of heads on Wednesday; still seeing double and was sick overnight.",
    )
    return w.world(needle, "note", 2, "seeing double")


def data_centre(w: Builder) -> World:
    w.goal(
        "ApproveMaintenance",
        "Switch a power feed off for maintenance if everything on it will keep running. Otherwise reschedule.",
        Proceed="Switch the feed off",
        Reschedule="Reschedule the work",
    )
    feeds = w.many("Feed", 30, label="PDU {A/B}-##", amps=[32, 63], load=(20.0, 45.0))
    spare = w.many("StandbyFeed", 30, label="PDU S-##", amps=[32, 63])
    teams = w.many("Team", 15, label="{Billing/Search/Data/Identity} {core/ops/edge}")
    servers = w.many(
        "Server", 800, hostname="{db/web/mq/app}-###", feed=feeds, standby=spare, owner=teams, watts=(180, 750)
    )
    w.many("Change", 150, feed=feeds, work=":BreakerTest|:Thermography|:Firmware", status=":Closed")
    change = w.subject("Change", status=":Submitted", feed=feeds[11], work=":BreakerTest")
    w.notes(
        "WorkNote item text",
        380,
        servers + feeds,
        [change, feeds[11]],
        "{Disk/Fan/DIMM} replaced, running normally.",
        "Power cable {relabelled/tidied}.",
        "Switch port moved to Gi#.",
        "Maintenance contract renewed.",
    )
    needle = w.one("Server", feed=feeds[11], standby=None, hostname="db-407")
    return w.world(needle, "missing", 2, "db-407")


def translation_agency(w: Builder) -> World:
    w.goal(
        "AssignJob",
        "Give a job to the proposed translator unless that could expose the client's confidential material. "
        "Then keep it in house.",
        Assign="Send to the freelancer",
        InHouse="Translate in house",
    )
    clients = w.many("Client", 80, label=FIRM, sector=":Pharma|:Legal|:Retail|:Energy")
    people = w.many(
        "Translator",
        140,
        label=PERSON,
        pair=":DeEn|:FrEn|:JaEn|:EnEs",
        rate=(0.08, 0.2),
        alsoWorksFor=[None, None, w.many("Agency", 20, label=FIRM)],
    )
    jobs = w.many(
        "Job",
        900,
        client=clients,
        translator=people,
        words=(300, 24000),
        document=":Manual|:Contract|:Website|:PatentDraft",
        status=":Invoiced|:Delivered",
    )
    client = clients[10]
    rival = w.one("Client", sector=":Pharma", competitor=client)
    person = w.one("Translator", alsoWorksFor=rival)
    w.some("Job", 12, translator=person)
    job = w.subject("Job", status=":Proposed", client=client, translator=person, document=":PatentDraft")
    w.notes(
        "PmNote about text",
        360,
        jobs + people,
        [job, person, client],
        "Follow the client's house style for {dates/headings}.",
        "Reference material is in the {portal/shared folder}.",
        "Keep the 'Confidential' footer as it is.",
        "Delivered # hours early last time.",
    )
    return w.world(rival, "relation", 2, "competitor")


WORLDS = [
    build(trade)
    for trade in (
        motor_insurance,
        dairy,
        construction,
        law_firm,
        software,
        school,
        container_terminal,
        wind_farm,
        veterinary,
        payroll,
        railway,
        blood_bank,
        telecom,
        water_utility,
        charity,
        care_staffing,
        bakery,
        football_club,
        data_centre,
        translation_agency,
    )
]
